"""The plain vote on each class."""

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    Multilabels,
)
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.marks import Proposals


class Majority(BlockwiseAggregator[Multilabels]):
    """Keeps the classes that more than half of an item's workers chose.

    A class with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Multilabels]], context: Context
    ) -> Blocks[Consensus[Multilabels]]:
        return conclude(blocks.map(_vote))


def _vote(block: Annotations[Multilabels]) -> Draft:
    classes: Proposals[str] = Proposals.of(block, tuple)
    kept = classes.shares > 0.5
    labels = [tuple(classes.things[index] for index in item) for item in classes.by_item(kept)]
    return Draft(classes, labels, kept, tied=classes.shares == 0.5)
