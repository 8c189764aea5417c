"""Pairs of workers who answered the same items, and their contingency tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray, Rows
from aggregation_hub.model import Annotations, Values
from aggregation_hub.quality.evidence.meetings import list_meetings
from aggregation_hub.quality.evidence.similarities import similarity_matrix
from aggregation_hub.quality.evidence.votes import Votes

_MIN_SHARED = 20
"""On fewer shared items, the interval of a kappa covers most of its range."""

# An item's meetings grow with the square of its answers, so these limits bound time and memory.
_MAX_ITEM_SIZE = 1000
_MAX_MEETINGS = 30_000_000
_MEETINGS_PER_ANSWER = 5
"""A large job may have this many even beyond `_MAX_MEETINGS`: enough for 11 answers an item."""

# The fewest and the most pairs that `busiest` makes room for.
_MIN_PAIRS, _MAX_PAIRS = 10, 1000


class Cells(NamedTuple):
    """The non-empty cells of the pairs' contingency tables."""

    pairs: IntArray
    first: Values[Any]
    """The label that the pair's first worker gave."""
    second: Values[Any]
    """The label that its second worker gave."""
    counts: IntArray


@dataclass(frozen=True, eq=False)
class WorkerPairs:
    """Pairs of workers with enough items in common. Arrays have an entry for each pair."""

    annotations: Annotations[Any]
    one: IntArray
    other: IntArray
    shared: IntArray
    """How many items both answered."""
    identical: IntArray
    """On how many of those they gave exactly the same label."""
    _compared: BoolArray
    """For each answer, whether it is counted."""

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        is_busy = annotations.answers_per_worker >= _MIN_SHARED
        compared = is_busy[annotations.workers]
        budget = max(_MAX_MEETINGS, _MEETINGS_PER_ANSWER * len(annotations))
        affordable = _affordable_items(_count_by_item(annotations, compared), budget)
        compared &= np.repeat(affordable, annotations.answers_per_item)
        one, other, shared, identical = _count_meetings(annotations, compared, is_busy)
        return cls(annotations, one, other, shared, identical, compared)

    def __len__(self) -> int:
        return len(self.one)

    def take(self, pairs: Rows) -> Self:
        """The given pairs, by index, mask or slice."""
        one, other = self.one[pairs], self.other[pairs]
        shared, identical = self.shared[pairs], self.identical[pairs]
        return replace(self, one=one, other=other, shared=shared, identical=identical)

    def busiest(self, budget: int = _MAX_MEETINGS) -> Self:
        """The pairs with the most shared items, most first, up to about `budget` such items."""
        tie_break = self.identical / (self.shared + 1)
        score = self.shared + tie_break
        order = np.argsort(-score, kind="stable")
        within_budget = np.searchsorted(np.cumsum(self.shared[order]), budget)
        room = int(np.clip(within_budget, _MIN_PAIRS, _MAX_PAIRS))
        if room >= len(order):
            return self.take(order)
        # Pairs that tie at the cut are all left out, or the workers' names would decide.
        return self.take(order[score[order] > score[order[room]]])

    def meetings(self, per_answer: NDArray[Any]) -> Iterator[tuple[NDArray[Any], ...]]:
        """Batches of the pairs' shared items: the pair, and `per_answer` for its two answers.

        This builds a table of workers by workers, so it is only for the pairs from `busiest`.
        """
        annotations, members = self.annotations, np.union1d(self.one, self.other)
        member_of = np.full(annotations.worker_count, -1, dtype=np.int32)
        member_of[members] = np.arange(len(members))
        pair_of = np.full(len(members) ** 2, -1, dtype=np.int16)
        pair_of[member_of[self.one] * len(members) + member_of[self.other]] = np.arange(len(self))

        answered_by = member_of[annotations.workers]
        rows = self._compared & (answered_by >= 0)
        batches = list_meetings(
            _count_by_item(annotations, rows), answered_by[rows], per_answer[rows]
        )
        for (one, other), (first, second) in batches:
            pairs = pair_of[one * len(members) + other]
            is_listed = pairs >= 0
            yield pairs[is_listed].astype(np.int64), first[is_listed], second[is_listed]

    @cached_property
    def cells(self) -> Cells:
        """How often each pair gave each two labels. Only for the pairs from `busiest`."""
        values = self.annotations.values
        label_count = len(values.labels)
        keys = [
            (pairs * label_count + first) * label_count + second
            for pairs, first, second in self.meetings(values.codes)
        ]
        cells, counts = np.unique(np.concatenate(keys), return_counts=True)
        pairs, first, second = np.unravel_index(cells, (len(self), label_count, label_count))
        return Cells(pairs, values.with_codes(first), values.with_codes(second), counts)

    @cached_property
    def observed_distance(self) -> FloatArray:
        """For each cell, the distance between its two labels."""
        return 1 - self.cells.first.similarity(self.cells.second)

    @cached_property
    def chance_distance(self) -> FloatArray:
        """For each cell, the mean distance of each of its labels to the other worker's answers."""
        cells = self.cells
        first = Votes.of(cells.pairs, cells.first).repeated(cells.counts)
        second = Votes.of(cells.pairs, cells.second).repeated(cells.counts)
        first_to_second = (similarity_matrix(first, second) @ second.counts)[first.chosen]
        second_to_first = (similarity_matrix(second, first) @ first.counts)[second.chosen]
        return np.asarray(1 - (first_to_second + second_to_first) / (2 * self.shared[cells.pairs]))

    def mean(self, per_cell: FloatArray) -> FloatArray:
        """For each pair, the mean over its shared items."""
        totals = np.bincount(self.cells.pairs, per_cell * self.cells.counts, len(self))
        return np.asarray(totals / self.shared)


def _count_by_item(annotations: Annotations[Any], rows: BoolArray) -> IntArray:
    return np.add.reduceat(rows, annotations.offsets[:-1], dtype=np.int64)


def _affordable_items(item_sizes: IntArray, budget: int) -> BoolArray:
    """Which items to compare answers on. The most crowded go until the meetings fit `budget`."""
    affordable = item_sizes <= _MAX_ITEM_SIZE
    meetings = item_sizes * (item_sizes - 1) // 2
    if meetings @ affordable > budget:
        smallest_first = np.argsort(item_sizes, kind="stable")
        affordable[smallest_first[np.cumsum(meetings[smallest_first]) > budget]] = False
    return affordable


def _count_meetings(
    annotations: Annotations[Any], compared: BoolArray, is_busy: BoolArray
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """For each pair that met often enough: its workers, shared items and identical answers.

    Sorting a key per meeting is 3 to 14 times faster than multiplying sparse matrices.
    """
    keys = _sorted_meeting_keys(annotations, compared, is_busy)
    # A pair with enough meetings is sampled at least twice in a row. Most rare pairs are not.
    sampled = keys[:: _MIN_SHARED // 2] // 2
    pairs = np.unique(sampled[1:][sampled[1:] == sampled[:-1]])
    start, first_identical, stop = np.searchsorted(keys, [2 * pairs, 2 * pairs + 1, 2 * pairs + 2])
    shared, identical = stop - start, stop - first_identical

    enough = shared >= _MIN_SHARED
    busy_workers = np.flatnonzero(is_busy)
    one, other = np.divmod(pairs[enough].astype(np.int64), len(busy_workers))
    return busy_workers[one], busy_workers[other], shared[enough], identical[enough]


def _sorted_meeting_keys(
    annotations: Annotations[Any], compared: BoolArray, is_busy: BoolArray
) -> NDArray[Any]:
    """For each meeting, twice the code of its pair of workers, plus 1 if their labels are equal."""
    busy_count = int(is_busy.sum())
    # This is the largest array of all, and 32-bit keys halve both its memory and its sorting time.
    key_type = np.uint32 if 2 * busy_count**2 < 2**32 else np.uint64
    workers = (np.cumsum(is_busy) - 1).astype(key_type)[annotations.workers[compared]]
    codes = annotations.values.codes.astype(np.int32)[compared]
    item_sizes = _count_by_item(annotations, compared)

    keys, filled = np.empty(item_sizes @ (item_sizes - 1) // 2, key_type), 0
    for (one, other), (first, second) in list_meetings(item_sizes, workers, codes):
        keys[filled : filled + len(one)] = 2 * (one * busy_count + other) + (first == second)
        filled += len(one)
    keys.sort()
    return keys
