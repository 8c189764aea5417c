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
from aggregation_hub_plugins.choice.slots import MAX_SLOTS
from aggregation_hub_plugins.choice.tally import Tally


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
    if (labels := len(block.values.labels)) > MAX_SLOTS:
        tally = Tally.of(block)
        return tally.decide(tally.votes() / block.answers_per_item[tally.items], weights)
    cells = block.values.codes * block.item_count + block.items
    votes = np.bincount(cells, minlength=labels * block.item_count).reshape(labels, -1)
    most = votes.max(axis=0)
    leads = votes == most
    winners = block.values.with_codes(leads.argmax(axis=0))
    return Consensus(winners, most / votes.sum(axis=0), leads.sum(axis=0) > 1, weights)
