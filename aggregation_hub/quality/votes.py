"""Answers counted by label, so that work grows with the labels given and not with pairs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Values

_COMPARISONS = 12_000
_AT_ONCE = 1 << 20
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Votes:
    """A vote is one label within one group of answers, such as an item's. Sorted by both."""

    groups: IntArray
    values: Values[Any]
    counts: IntArray
    """For each vote, how many answers it stands for."""
    chosen: IntArray
    """For each answer, its vote."""

    @classmethod
    def of(cls, groups: IntArray, values: Values[Any]) -> Self:
        width = len(values.labels)
        cells = groups * width + values.codes
        if cells.max(initial=0) <= 4 * len(cells):
            counts = np.bincount(cells)
            given, positions = np.flatnonzero(counts > 0), np.empty_like(counts)
            positions[given] = np.arange(len(given))
            counts, chosen = counts[given], positions[cells]
        else:
            given, chosen, counts = np.unique(cells, return_inverse=True, return_counts=True)
        groups = given // width
        return cls(groups, values.with_codes(given - groups * width), counts, chosen)

    def __len__(self) -> int:
        return len(self.groups)

    def repeated(self, repeats: IntArray) -> Self:
        """The same votes, if each answer stands for so many."""
        return replace(self, counts=self.sum_by_vote(repeats).astype(np.int64))

    @cached_property
    def starts(self) -> IntArray:
        """Group `g` has the votes from `starts[g]` up to `starts[g + 1]`."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.groups))])

    @cached_property
    def answers_before(self) -> IntArray:
        return np.concatenate([[0], np.cumsum(self.counts)])

    def sum_by_group(self, per_vote: FloatArray | IntArray) -> FloatArray:
        return np.asarray(np.bincount(self.groups, per_vote), dtype=float)

    def sum_by_vote(self, per_answer: FloatArray | IntArray) -> FloatArray:
        return np.asarray(np.bincount(self.chosen, per_answer, len(self)), dtype=float)

    def best(self, per_vote: FloatArray) -> IntArray:
        """For each group, its first vote with the highest score. No group may be empty."""
        highest = np.maximum.reduceat(per_vote, self.starts[:-1])
        leaders = np.flatnonzero(per_vote == highest[self.groups])
        return leaders[np.diff(self.groups[leaders], prepend=-1) > 0]

    def likeness(self, other: Self, limit: int | None = None) -> Any:
        """A sparse table of the similarity of each vote to each of `other`'s in the same group.

        In a group with over `limit` labels, evenly spaced answers stand for the rest, scaled so
        that `likeness @ other.counts` is still the sum over all answers, on average.
        """
        if isinstance(self.values, Choices):
            return self._same_label(other)
        if limit is None:
            labels = len(self.values.labels)
            limit = labels if labels**2 <= _COMPARISONS else max(2, _COMPARISONS // len(self))
        taken = np.minimum(np.diff(other.starts)[self.groups], limit)
        cuts = np.searchsorted(np.cumsum(taken), np.arange(_AT_ONCE, taken.sum(), _AT_ONCE))
        batches = np.split(np.arange(len(self)), cuts)
        parts = [self._other_labels(other, votes, taken[votes], limit) for votes in batches]
        return self._same_label(other) + scipy.sparse.vstack(parts, format="csr")

    def _same_label(self, other: Self) -> Any:
        if other is self:
            return scipy.sparse.eye_array(len(self), format="csr")
        width = len(self.values.labels)
        mine, theirs = (votes.groups * width + votes.values.codes for votes in (self, other))
        _, rows, columns = np.intersect1d(mine, theirs, assume_unique=True, return_indices=True)
        return scipy.sparse.csr_array(
            (np.ones(len(rows)), (rows, columns)), (len(self), len(other))
        )

    def _other_labels(self, other: Self, votes: IntArray, taken: IntArray, limit: int) -> Any:
        """Some rows of `likeness`, each with `taken` entries, and 0 for the vote's own label."""
        groups, starts = self.groups[votes], np.concatenate([[0], np.cumsum(taken)])
        one = np.repeat(self.values.codes[votes], taken)
        turns = np.arange(len(one)) - np.repeat(starts[:-1], taken)
        columns, scale = np.repeat(other.starts[groups], taken) + turns, np.ones(len(one))

        first, last = other.starts[groups], other.starts[groups + 1]
        crowded = last - first > limit
        sampled, before = np.repeat(crowded, taken), other.answers_before
        first, last = (np.repeat(before[each[crowded]], limit) for each in (first, last))
        spacing = (last - first) / limit
        # Each label starts elsewhere, so that the errors of a small sample cancel out.
        steps = ((turns[sampled] + one[sampled] * _GOLDEN_RATIO % 1) * spacing).astype(int)
        columns[sampled] = np.searchsorted(before, first + steps, side="right") - 1
        scale[sampled] = spacing / other.counts[columns[sampled]]

        two = other.values.codes[columns]
        differ = one != two
        # In a fixed order, so that each pair of labels is compared only once.
        lower = self.values.with_codes(np.minimum(one, two)[differ])
        scale[differ] *= lower.similarity(lower.with_codes(np.maximum(one, two)[differ]))
        layout = (scale * differ, columns.astype(np.int32), starts.astype(np.int32))
        return scipy.sparse.csr_array(layout, shape=(len(votes), len(other)))
