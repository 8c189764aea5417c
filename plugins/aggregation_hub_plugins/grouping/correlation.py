"""Correlation clustering."""

import numpy as np

from aggregation_hub import Annotations, Consensus, Context, Grouper, IntArray, Similarities
from aggregation_hub_plugins.grouping.partition import best_partition


class Correlation(Grouper):
    """Finds the groups that the judged pairs support best. Most pairs may be left unjudged."""

    name = "correlation"

    def group(
        self,
        annotations: Annotations[Similarities],
        consensus: Consensus[Similarities],
        context: Context,
    ) -> IntArray:
        pairs = annotations.pairs
        assert pairs is not None
        weights = np.where(consensus.values.alike, 1.0, -1.0) * ~consensus.tied
        alone = np.arange(len(pairs.member_ids))
        return best_partition(pairs, weights, 0.0, alone, context.random())
