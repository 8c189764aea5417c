"""Pairs of workers who answered the same items, and Cohen's kappa between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray, Rows
from aggregation_hub.model import Annotations, Values
from aggregation_hub.quality.classes import ONE_CLASS_KINDS, Classes
from aggregation_hub.quality.intervals import Estimate, beyond_chance
from aggregation_hub.quality.meetings import meet
from aggregation_hub.quality.votes import Votes

MIN_SHARED = 20
_MAX_ITEM_SIZE = 1000
_MAX_MEETINGS = 30_000_000
_MAX_PAIRS = 1000
_MAX_SLOW_MEETINGS = 10_000
"""For kinds whose labels are nearly all distinct, and are compared one pair at a time."""


class Cells(NamedTuple):
    """The pairs' contingency tables: how often each pair gave each two labels."""

    pairs: IntArray
    first: Values[Any]
    second: Values[Any]
    repeats: IntArray


@dataclass(frozen=True, eq=False)
class WorkerPairs:
    """Pairs with at least `MIN_SHARED` items in common."""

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
        busy = annotations.answers_per_worker >= MIN_SHARED
        compared = busy[annotations.workers]
        sizes = np.add.reduceat(compared, annotations.offsets[:-1], dtype=np.int64)
        stays = _affordable(sizes, max(_MAX_MEETINGS, 5 * len(annotations)))
        compared &= np.repeat(stays, annotations.answers_per_item)
        workers = np.flatnonzero(busy)
        narrow = np.min_scalar_type(2 * len(workers) ** 2)
        ranks = (np.cumsum(busy) - 1).astype(narrow)[annotations.workers][compared]
        codes = annotations.values.codes.astype(np.int32)[compared]
        pairs, shared, identical = _count_meetings(sizes * stays, ranks, codes, len(workers))
        one, other = workers[np.array(np.divmod(pairs, len(workers)))]
        return cls(annotations, one, other, shared, identical, compared)

    def __len__(self) -> int:
        return len(self.one)

    def take(self, pairs: Rows) -> Self:
        one, other = self.one[pairs], self.other[pairs]
        shared, identical = self.shared[pairs], self.identical[pairs]
        return replace(self, one=one, other=other, shared=shared, identical=identical)

    def busiest(self, meetings: int = _MAX_MEETINGS) -> Self:
        """As many pairs as can be looked at closely, from the most items in common downwards."""
        rank = self.shared + self.identical / (self.shared + 1)
        order = np.argsort(-rank, kind="stable")
        fit = np.searchsorted(np.cumsum(self.shared[order]), meetings)
        room = int(np.clip(fit, 10, _MAX_PAIRS))
        # Pairs that tie at the cut all go, or the workers' names would decide.
        return self.take(order if room >= len(order) else order[rank[order] > rank[order[room]]])

    def meetings(self, per_answer: NDArray[Any]) -> Iterator[tuple[NDArray[Any], ...]]:
        """Batches of the pairs' shared items: the pair, and `per_answer` for its two answers."""
        annotations, workers = self.annotations, np.union1d(self.one, self.other)
        ranks = np.full(annotations.worker_count, -1, dtype=np.int32)
        ranks[workers] = np.arange(len(workers))
        pair_of = np.full(len(workers) ** 2, -1, dtype=np.int16)
        pair_of[ranks[self.one] * len(workers) + ranks[self.other]] = np.arange(len(self))
        ranks = ranks[annotations.workers]
        rows = self._compared & (ranks >= 0)
        sizes = np.add.reduceat(rows, annotations.offsets[:-1], dtype=np.int64)
        for (one, other), (first, second) in meet(sizes, ranks[rows], per_answer[rows]):
            pairs = pair_of[one * len(workers) + other]
            wanted = pairs >= 0
            yield pairs[wanted].astype(np.int64), first[wanted], second[wanted]

    @cached_property
    def cells(self) -> Cells:
        values = self.annotations.values
        width = len(values.labels)
        batches = self.meetings(values.codes)
        keys = [(pairs * width + first) * width + second for pairs, first, second in batches]
        cells, repeats = np.unique(np.concatenate(keys), return_counts=True)
        pairs, first, second = np.unravel_index(cells, (len(self), width, width))
        return Cells(pairs, values.with_codes(first), values.with_codes(second), repeats)

    @cached_property
    def distances(self) -> tuple[FloatArray, FloatArray]:
        """For each cell: the distance between its labels, and that expected by chance."""
        pairs, first, second, repeats = self.cells
        mine, theirs = (Votes.of(pairs, values).repeated(repeats) for values in (first, second))
        chance = sum(
            (votes.likeness(others) @ others.counts)[votes.chosen]
            for votes, others in ((mine, theirs), (theirs, mine))
        )
        return 1 - first.similarity(second), 1 - chance / (2 * self.shared[pairs])

    def mean(self, per_cell: FloatArray) -> FloatArray:
        """For each pair, the mean over its shared items."""
        totals = np.bincount(self.cells.pairs, per_cell * self.cells.repeats, len(self))
        return np.asarray(totals / self.shared)


def _affordable(sizes: IntArray, room: int) -> BoolArray:
    """Meetings grow with the square of an item's answers, so the most crowded may have to go."""
    stays, meetings = sizes <= _MAX_ITEM_SIZE, sizes * (sizes - 1) // 2
    if meetings @ stays > room:
        order = np.argsort(sizes, kind="stable")
        stays[order[np.cumsum(meetings[order]) > room]] = False
    return stays


def _count_meetings(
    sizes: IntArray, workers: NDArray[Any], codes: NDArray[Any], width: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Each pair, as `one * width + other`, with its shared items and its identical answers."""
    keys, filled = np.empty(sizes @ (sizes - 1) // 2, np.promote_types(workers.dtype, "u4")), 0
    for (one, other), (first, second) in meet(sizes, workers, codes):
        keys[filled : filled + len(one)] = (one * width + other) * 2 + (first == second)
        filled += len(one)
    keys.sort()
    # A pair with enough meetings fills so long a stretch that it cannot slip between these.
    pairs = keys[:: MIN_SHARED // 2] >> 1
    pairs = np.unique(pairs[1:][pairs[1:] == pairs[:-1]])
    start, middle, stop = np.searchsorted(keys, [2 * pairs, 2 * pairs + 1, 2 * pairs + 2])
    enough = stop - start >= MIN_SHARED
    return pairs[enough].astype(np.int64), (stop - start)[enough], (stop - middle)[enough]


def kappa_table(pairs: WorkerPairs, classes: Classes) -> pd.DataFrame:
    """Cohen's kappa on the kind's distance for the busiest pairs, and then label by label."""
    is_quick = pairs.annotations.kind in ONE_CLASS_KINDS
    if not len(pairs := pairs.busiest(_MAX_MEETINGS if is_quick else _MAX_SLOW_MEETINGS)):
        return pd.DataFrame(columns=["worker", "other", "label", "kappa", "low", "high", "items"])
    overall = beyond_chance(pairs.cells.pairs, *pairs.distances, pairs.cells.repeats)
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
    groups, *labels, times = pairs.cells
    first, second = map(classes.in_rows, labels)
    by_pair = scipy.sparse.csr_array((times, (groups, np.arange(len(groups)))))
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
