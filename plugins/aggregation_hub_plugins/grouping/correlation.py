"""Correlation clustering, with each worker's error rates learned from the groups."""

import numpy as np

from aggregation_hub import (
    Annotations,
    Consensus,
    Context,
    FloatArray,
    Grouper,
    IntArray,
    Similarities,
)
from aggregation_hub_plugins.grouping.evidence import weigh_answers, weigh_selection
from aggregation_hub_plugins.grouping.partition import SignedGraph

_SEARCH_SEED = 0
"""Weak answers fit many groupings about equally well. The run's seed must not pick among them."""
_ROUNDS = 5
"""Each round samples groupings, and then refits the workers' error rates to the samples."""
_MAX_STEPS = 100
"""Of Gibbs sampling, in a round."""
_PAIRS_PER_ROUND = 5_000_000
"""Each step visits every judged pair, so a large job takes fewer steps to stay near this work."""


class Correlation(Grouper):
    """Finds the groups that the answers support best. Most pairs may be left unjudged.

    Each judged pair weighs its log-odds under the workers' error rates, and the groups are chosen
    to hold the most weight. The consensus gives the first error rates, and the groups better ones.
    """

    name = "correlation"

    def group(
        self,
        annotations: Annotations[Similarities],
        consensus: Consensus[Similarities],
        context: Context,
    ) -> IntArray:
        pairs, random = annotations.pairs, np.random.default_rng(_SEARCH_SEED)
        assert pairs is not None
        # Some aggregators call a pair alike on few of its votes, so the plain vote must concur.
        votes = annotations.sum_by_item(annotations.values.alike) / annotations.answers_per_item
        selection = weigh_selection(pairs, consensus.values.alike & (votes > 0.5), random)

        def weigh(alike: FloatArray) -> SignedGraph:
            weights = weigh_answers(annotations, alike) + selection.judged
            return SignedGraph(pairs, weights, selection.unjudged)

        decided = np.where(consensus.tied, 0.5, consensus.values.alike)
        graph = weigh((decided + votes) / 2)
        groups = graph.climb(np.arange(len(pairs.member_ids)), random)
        alike: FloatArray = graph.together(groups).astype(float)
        steps = min(_MAX_STEPS, len(groups), 1 + _PAIRS_PER_ROUND // annotations.item_count)
        for done in range(_ROUNDS):
            groups, alike = weigh(alike).wander(groups, steps, random)
            context.progress("Grouping", done + 1, _ROUNDS)
        return weigh(alike).climb(groups, random)
