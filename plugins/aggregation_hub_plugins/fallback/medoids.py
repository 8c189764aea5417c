"""Finds each item's medoid: the answer that is most like the item's answers."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from aggregation_hub import TIE_TOLERANCE, Annotations, BoolArray, FloatArray, InputError, IntArray

MAX_COMPARISONS = 50_000_000
"""Each is held in memory and may be a call of the kind's `compare`, so more would take too long."""


class Medoids(NamedTuple):
    """For each item, the winning candidate, its mean similarity to the answers, and any tie."""

    winners: IntArray
    agreement: FloatArray
    tied: BoolArray


@dataclass(frozen=True)
class Candidates:
    """The distinct labels given to each item, sorted by item and label, and how alike they are."""

    items: IntArray
    codes: IntArray
    of_answer: IntArray
    """For each answer, the candidate that it gave."""
    similarity: csr_array
    """Candidates by candidates, filled in only within an item."""

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        values = annotations.values
        keys = annotations.items * len(values.labels) + values.codes
        distinct, of_answer = np.unique(keys, return_inverse=True)
        items, codes = np.divmod(distinct, len(values.labels))
        one, other = _pairs_within(items)
        scores = values.with_codes(codes[one]).similarity(values.with_codes(codes[other]))
        similarity = csr_array((scores, (one, other)), shape=(len(items), len(items)))
        return cls(items, codes, of_answer, similarity)

    def support(self, answer_weights: FloatArray) -> FloatArray:
        """For each candidate, the weighted sum of its similarity to its item's answers."""
        return np.asarray(self.similarity @ np.bincount(self.of_answer, answer_weights))

    def medoids(self, answer_weights: FloatArray) -> Medoids:
        """The best supported candidate of each item. A tie goes to the label that sorts first."""
        total_weights = np.bincount(self.items[self.of_answer], answer_weights)
        agreement = self.support(answer_weights) / total_weights[self.items]
        best = np.maximum.reduceat(agreement, _starts(self.items))
        leaders = np.flatnonzero(agreement >= best[self.items] - TIE_TOLERANCE)
        winners = leaders[_starts(self.items[leaders])]
        return Medoids(winners, np.clip(best, 0, 1), tied=np.bincount(self.items[leaders]) > 1)


def _starts(items: IntArray) -> IntArray:
    """Where each item begins in a sorted array of items."""
    return np.flatnonzero(np.diff(items, prepend=-1))


def _pairs_within(items: IntArray) -> tuple[IntArray, IntArray]:
    """Every ordered pair of positions that have the same item, each position with itself too."""
    sizes = np.bincount(items)
    if (count := int(sizes @ sizes)) > MAX_COMPARISONS:
        raise InputError(
            f"comparing the answers to each item takes {count:,} comparisons, and the limit is "
            f"{MAX_COMPARISONS:,}. Aggregate the items in batches, or give the kind its own method."
        )
    partner_counts = sizes[items]
    one = np.repeat(np.arange(len(items)), partner_counts)
    place_in_item = np.arange(count) - _starts(one)[one]
    return one, _starts(items)[items[one]] + place_in_item
