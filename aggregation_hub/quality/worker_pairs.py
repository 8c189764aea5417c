"""Pairs of workers who answered the same items, and Cohen's kappa between them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray, Rows
from aggregation_hub.model import Annotations
from aggregation_hub.quality.classes import Classes
from aggregation_hub.quality.intervals import Estimate, beyond_chance
from aggregation_hub.quality.votes import Votes

MIN_SHARED = 20
_MAX_MEETINGS = 30_000_000
_MAX_PAIRS = 1000
_MAX_ROWS = 500_000
_MEETINGS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class WorkerPairs:
    """Pairs with at least `MIN_SHARED` items in common. A pair's shared item is a meeting."""

    annotations: Annotations[Any]
    one: IntArray
    other: IntArray
    shared: IntArray
    identical: IntArray
    """For each pair, on how many items they gave just the same label."""
    _compared: BoolArray
    """For each answer, whether it takes part."""

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        compared = (annotations.answers_per_worker >= MIN_SHARED)[annotations.workers]
        sizes = annotations.sum_by_item(compared).astype(np.int64)
        # Meetings grow with the square of an item's answers, so the most crowded may have to go.
        items = np.bincount(sizes)
        meetings = np.cumsum(items * np.arange(len(items)) ** 2 / 2)
        room = max(_MAX_MEETINGS, 10 * len(annotations))
        sizes[sizes >= np.searchsorted(meetings, room)] = 0
        compared &= (sizes > 0)[annotations.items]
        workers, codes = annotations.workers[compared], annotations.values.codes[compared]
        one, other, shared, identical = _count_meetings(workers, codes, sizes)
        return cls(annotations, one, other, shared, identical, compared)

    def __len__(self) -> int:
        return len(self.one)

    def take(self, pairs: Rows) -> Self:
        one, other = self.one[pairs], self.other[pairs]
        shared, identical = self.shared[pairs], self.identical[pairs]
        return replace(self, one=one, other=other, shared=shared, identical=identical)

    def busiest(self) -> Self:
        """As many pairs as can be looked at closely, from the most items in common downwards."""
        rank = self.shared + self.identical / (self.shared + 1)
        order = np.argsort(-rank, kind="stable")
        room = int(
            np.clip(np.searchsorted(np.cumsum(self.shared[order]), _MAX_ROWS), 10, _MAX_PAIRS)
        )
        # Pairs that tie at the cut all go, or the workers' names would decide.
        return self.take(order if room >= len(order) else order[rank[order] > rank[order[room]]])

    @cached_property
    def meetings(self) -> tuple[IntArray, IntArray, IntArray]:
        """For each meeting: its pair, and the rows of the two answers."""
        annotations, rows = self.annotations, np.flatnonzero(self._compared)
        # Rows count from 1 here, since a sparse table cannot hold a 0.
        answers = (rows + 1, (annotations.workers[rows], annotations.items[rows]))
        by_worker = scipy.sparse.csr_array(answers)
        one, other = by_worker[self.one], by_worker[self.other]
        first, second = one.multiply(other > 0).tocoo(), other.multiply(one > 0).tocoo()
        return first.row.astype(np.int64), first.data - 1, second.data - 1

    @cached_property
    def distances(self) -> tuple[FloatArray, FloatArray]:
        """For each meeting: the distance between its answers, and that expected by chance."""
        pairs, *rows = self.meetings
        first, second = (self.annotations.values.take(each) for each in rows)
        mine, theirs = Votes.of(pairs, first), Votes.of(pairs, second)
        chance = sum(
            (votes.likeness(others) @ others.counts)[votes.chosen]
            for votes, others in ((mine, theirs), (theirs, mine))
        )
        return 1 - first.similarity(second), 1 - chance / (2 * self.shared[pairs])

    def mean(self, per_meeting: Any) -> FloatArray:
        """For each pair, the mean over its meetings."""
        return np.asarray(np.bincount(self.meetings[0], per_meeting, len(self)) / self.shared)


def _count_meetings(workers: IntArray, codes: IntArray, sizes: IntArray) -> IntArray:
    """Four rows: the two workers of each pair, their shared items and their identical answers.

    The answers are sorted by item and worker, and each meets those after it on its item.
    """
    later = np.repeat(np.cumsum(sizes), sizes) - np.arange(1, len(workers) + 1)
    batches = (np.cumsum(np.bincount(workers, later)) // _MEETINGS_AT_ONCE).astype(np.int64)
    batch_of_row, width = batches[workers], len(batches)
    found = [np.empty((4, 0), dtype=np.int64)]
    for batch in np.unique(batches):
        rows = np.flatnonzero(batch_of_row == batch)
        counts = later[rows]
        others = np.arange(counts.sum()) + np.repeat(rows + 1 + counts - np.cumsum(counts), counts)
        keys = (np.repeat(workers[rows] * width, counts) + workers[others]) << 1
        keys |= np.repeat(codes[rows], counts) == codes[others]
        keys.sort()
        pairs = keys >> 1
        # In a sorted list, what is still there so many places on occurs at least that often.
        pairs = pairs[MIN_SHARED - 1 :][pairs[MIN_SHARED - 1 :] == pairs[: 1 - MIN_SHARED]]
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        start, middle, stop = np.searchsorted(keys, [2 * pairs, 2 * pairs + 1, 2 * pairs + 2])
        found.append(np.array([*np.divmod(pairs, width), stop - start, stop - middle]))
    return np.hstack(found)


def kappa_table(pairs: WorkerPairs, classes: Classes) -> pd.DataFrame:
    """Cohen's kappa on the kind's distance for the busiest pairs, and then label by label."""
    if not len(pairs := pairs.busiest()):
        return pd.DataFrame(columns=["worker", "other", "label", "kappa", "low", "high", "items"])
    groups = pairs.meetings[0]
    overall = beyond_chance(groups, *pairs.distances, np.ones_like(groups))
    which, codes, by_label = _kappa_by_label(pairs, classes)
    which = np.concatenate([np.arange(len(pairs)), which])
    kappa, low, high = np.hstack([overall, by_label])
    names = pd.Index(["", *classes.names], dtype="str")
    return pd.DataFrame(
        {
            "worker": pairs.annotations.worker_ids[pairs.one[which]],
            "other": pairs.annotations.worker_ids[pairs.other[which]],
            "label": names[np.concatenate([np.zeros(len(pairs), dtype=int), codes + 1])],
            "kappa": kappa,
            "low": low,
            "high": high,
            "items": pairs.shared[which],
        }
    )


def _kappa_by_label(pairs: WorkerPairs, classes: Classes) -> tuple[IntArray, IntArray, Estimate]:
    """Each pair and class that either worker used, with the kappa of its two-by-two table."""
    groups, *rows = pairs.meetings
    first, second = (classes.in_rows(pairs.annotations.values.take(each)) for each in rows)
    by_pair = scipy.sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    which, codes = (by_pair @ (first + second)).sorted_indices().nonzero()
    if not len(which):
        return which, codes, Estimate(*np.empty((3, 0)))
    one, other, both = (
        (by_pair @ given).sorted_indices()[which, codes]
        for given in (first, second, first.multiply(second))
    )
    shared = pairs.shared[which]
    repeats = np.array([both, one - both, other - both, shared - one - other + both])
    says, other_says = np.array([[1], [1], [0], [0]]), np.array([[1], [0], [1], [0]])
    expected = (np.abs(says - other / shared) + np.abs(other_says - one / shared)) / 2
    observed = np.repeat([0.0, 1.0, 1.0, 0.0], len(which))
    cells = np.tile(np.arange(len(which)), 4)
    return which, codes, beyond_chance(cells, observed, expected.ravel(), repeats.ravel())
