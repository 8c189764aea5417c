"""The plain vote."""

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    FloatArray,
)
from aggregation_hub_plugins.tally import Tally


class Majority(BlockwiseAggregator[Choices]):
    """Picks the label with the most votes. The confidence is its share of them.

    A tie is flagged, and goes to the label that is first in alphabetical order.
    """

    name = "majority"

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        return blocks.map(_vote, np.ones(blocks.shape.worker_count))


def _vote(block: Annotations[Choices], weights: FloatArray) -> Consensus[Choices]:
    tally = Tally.of(block)
    return tally.decide(tally.votes() / block.answers_per_item[tally.items], weights)
