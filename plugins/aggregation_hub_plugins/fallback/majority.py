"""The plain vote on any kind."""

from typing import Any

import numpy as np

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context, Values
from aggregation_hub_plugins.fallback.medoids import Candidates, find_candidates


class Majority(BlockwiseAggregator[Values[Any]]):
    """For a kind with no vote of its own: picks the answer that is most like the item's others.

    A tie is flagged, and goes to the label that sorts first. The confidence is the answers' mean
    similarity to the label.
    """

    name = "majority"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Any]], context: Context
    ) -> Blocks[Consensus[Any]]:
        return find_candidates(blocks).map(Candidates.medoids, np.ones(blocks.shape.worker_count))
