"""The plain vote on each pair, and a ranking by win rate."""

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Preferences
from aggregation_hub_plugins.preference.ranking import ranking

LEFT, RIGHT, TIE = range(3)


class Majority(Aggregator[Preferences]):
    """Picks each pair's most frequent outcome, and ranks by win rate, where a tie is half a win.

    Where outcomes have equal votes, the pair is flagged as tied. It goes to the side with more
    votes, or else is a `tie`.
    """

    name = "majority"

    def aggregate(
        self, annotations: Annotations[Preferences], context: Context
    ) -> Consensus[Preferences]:
        pairs, sizes = annotations.pairs, annotations.answers_per_item
        assert pairs is not None
        votes = tally(annotations)
        members = np.concatenate([pairs.left, pairs.right])
        wins = np.bincount(members, (votes[:TIE] + votes[TIE] / 2).ravel(), len(pairs.member_ids))
        bouts = np.bincount(members, np.tile(sizes, 2), len(pairs.member_ids))
        winners = np.where(votes[LEFT] == votes[RIGHT], TIE, votes.argmax(axis=0))
        return Consensus(
            values=annotations.values.with_codes(winners),
            confidence=votes.max(axis=0) / sizes,
            tied=(votes == votes.max(axis=0)).sum(axis=0) > 1,
            weights=np.ones(annotations.worker_count),
            tables=ranking(annotations, wins / bouts.clip(1), context),
        )


def tally(annotations: Annotations[Preferences], weights: FloatArray | None = None) -> FloatArray:
    """Outcomes by pairs: the number of answers, or the sum of their `weights`."""
    cells = annotations.values.codes * annotations.item_count + annotations.items
    votes = np.bincount(cells, weights, len(annotations.values.labels) * annotations.item_count)
    return np.asarray(votes, dtype=float).reshape(-1, annotations.item_count)
