"""Weighted voting among the labels that each item was given.

The work grows with the number of answers and not with the number of labels.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub import TIE_TOLERANCE, Annotations, BoolArray, Consensus, FloatArray, IntArray

_CELLS_PER_ANSWER = 4
"""Up to this size, a table of items by labels finds the candidates without a sort."""


@dataclass(frozen=True, eq=False)
class Tally:
    """The candidates: each label that some worker gave an item, sorted by item and label."""

    annotations: Annotations[Any]
    items: IntArray
    """For each candidate, its item."""
    codes: IntArray
    """For each candidate, its label."""
    chosen: IntArray
    """For each answer, the candidate that it votes for."""
    starts: IntArray
    """For each item, its first candidate."""

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        width = len(annotations.values.labels)
        cells = annotations.items * width + annotations.values.codes
        if annotations.item_count * width <= _CELLS_PER_ANSWER * len(annotations):
            given = np.zeros(annotations.item_count * width, dtype=bool)
            given[cells] = True
            candidates, chosen = np.flatnonzero(given), (np.cumsum(given) - 1)[cells]
        else:
            candidates, chosen = np.unique(cells, return_inverse=True)
        items, codes = np.divmod(candidates, width)
        return cls(annotations, items, codes, chosen, np.flatnonzero(np.diff(items, prepend=-1)))

    def votes(self, per_answer: FloatArray | None = None) -> FloatArray:
        """For each candidate, the weight of its answers, or else their number."""
        return np.asarray(np.bincount(self.chosen, per_answer, len(self.items)), dtype=float)

    def total(self, per_candidate: FloatArray | BoolArray) -> FloatArray:
        """For each candidate, the sum over all the candidates of its item."""
        return np.asarray(np.bincount(self.items, per_candidate), dtype=float)[self.items]

    def best(self, per_candidate: FloatArray) -> FloatArray:
        """For each candidate, the highest score among the candidates of its item."""
        return np.asarray(np.maximum.reduceat(per_candidate, self.starts))[self.items]

    def shares(self, weights: FloatArray) -> FloatArray:
        """Each candidate's share of its item's weight. Where nobody has any, all count alike."""
        votes = self.votes(weights[self.annotations.workers])
        if not (total := self.total(votes)).all():
            votes = np.where(total > 0, votes, self.votes())
            total = self.total(votes)
        return votes / total

    def leaders(self, shares: FloatArray) -> BoolArray:
        """Which candidates are ahead, alone or tied."""
        return shares >= self.best(shares) - TIE_TOLERANCE

    def with_gold(self, shares: FloatArray) -> FloatArray:
        """The same shares, but all for the gold label on each gold item."""
        gold = self.annotations.known
        if not len(gold):
            return shares
        known = np.full(self.annotations.item_count, -1)
        known[gold.items] = gold.values.codes
        return np.where(known[self.items] < 0, shares, self.codes == known[self.items])

    def decide(
        self, shares: FloatArray, weights: FloatArray, *, ties_to_last: bool = False, **more: Any
    ) -> Consensus[Any]:
        """The leading label of each item, with its share as the confidence."""
        leaders = np.flatnonzero(self.leaders(shares))
        counts = np.bincount(self.items[leaders])
        winners = leaders[np.cumsum(counts) - (1 if ties_to_last else counts)]
        return Consensus(
            values=self.annotations.values.with_codes(self.codes[winners]),
            confidence=np.minimum(shares[winners], 1.0),
            tied=counts > 1,
            weights=weights,
            **more,
        )
