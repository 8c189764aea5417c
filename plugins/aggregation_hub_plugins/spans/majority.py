"""The plain vote on exact spans."""

import numpy as np

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context, Spans
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.spans.drawn import keep, propose


class Majority(BlockwiseAggregator[Spans]):
    """Keeps the spans to which more than half of an item's workers gave the same ends and label.

    A span with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Spans]], context: Context
    ) -> Blocks[Consensus[Spans]]:
        return conclude(blocks.map(_vote))


def _vote(block: Annotations[Spans]) -> Draft:
    spans = propose(block)
    return keep(spans, spans.shares > 0.5, spans.shares == 0.5, np.ones(block.worker_count))
