"""Pairs of workers who answered the same items, and their contingency tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray, Rows
from aggregation_hub.execution import Parts, PerItem, labels_given, parts_of
from aggregation_hub.model import Annotations, Values
from aggregation_hub.model.own_labels import joined, shares_labels, trimmed
from aggregation_hub.quality.evidence.meetings import list_meetings
from aggregation_hub.quality.evidence.pool import MAX_POOL, are_drawn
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

# Where nearly all labels differ, the tables of all pairs, and of each, rest on about so many items.
_MAX_CELLS, _MIN_CELLS_PER_PAIR = 50_000, 100


class Cells(NamedTuple):
    """The non-empty cells of the pairs' contingency tables."""

    pairs: IntArray
    first: Values[Any]
    """The label that the pair's first worker gave."""
    second: Values[Any]
    """The label that its second worker gave."""
    counts: IntArray


class _Compared(NamedTuple):
    """One part of the answers."""

    annotations: Annotations[Any]
    rows: BoolArray
    """For each answer, whether it is counted."""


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
    _compared: Parts[_Compared]

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        parts, is_busy = parts_of(annotations), annotations.answers_per_worker >= _MIN_SHARED
        budget = max(_MAX_MEETINGS, _MEETINGS_PER_ANSWER * len(annotations))
        affordable = _affordable_items(parts.join(_busy_answers_per_item, is_busy), budget)
        compared = parts.map(_compared, is_busy, PerItem(affordable))
        keys = compared.map(_sorted_meeting_keys, is_busy).regroup(_pair_of_key)
        counts = keys.join(_count_meetings)
        pairs, shared, identical = counts[:, np.argsort(counts[0], kind="stable")]
        busy_workers = np.flatnonzero(is_busy)
        one, other = busy_workers[np.array(np.divmod(pairs, len(busy_workers)))]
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

    @cached_property
    def cells(self) -> Cells:
        """How often each pair gave each two labels. Only for the pairs from `busiest`."""
        parts = self._compared.collect(_count_cells, self.one, self.other, self._shares())
        pairs, firsts, seconds, counts = zip(*parts, strict=True)
        labels = joined([*firsts, *seconds])
        first, second = np.split(labels.codes, 2)
        keys = _cell_keys(np.concatenate(pairs), first, second, len(labels.labels))
        distinct, cell_of_key = np.unique(keys, return_inverse=True)
        totals = np.bincount(cell_of_key, np.concatenate(counts)).astype(np.int64)
        return _cells_of(distinct, totals, labels)

    def _shares(self) -> FloatArray:
        """For each pair, the share of its items that `cells` counts.

        That is all of them, unless so many different labels would be most of the answers.
        """
        meetings, annotations = int(self.shared.sum()), self.annotations
        if (
            meetings <= _MAX_CELLS
            or shares_labels(annotations.values)
            or labels_given(annotations, MAX_POOL) is not None
        ):
            return np.ones(len(self))
        return np.maximum(_MAX_CELLS / meetings, _MIN_CELLS_PER_PAIR / self.shared)

    @cached_property
    def counted(self) -> IntArray:
        """On how many of its shared items each pair's `cells` rest."""
        return np.bincount(self.cells.pairs, self.cells.counts, len(self)).astype(np.int64)

    def answered_later(self) -> FloatArray:
        """On how many shared items each pair's first worker answered later, and its second."""
        if "timestamp" not in self.annotations.columns:
            return np.zeros((2, len(self)))
        return self._compared.sum(_count_later, self.one, self.other)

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
        return np.asarray(1 - (first_to_second + second_to_first) / (2 * self.counted[cells.pairs]))

    def mean(self, per_cell: FloatArray) -> FloatArray:
        """For each pair, the mean over its shared items."""
        totals = np.bincount(self.cells.pairs, per_cell * self.cells.counts, len(self))
        return np.asarray(totals / self.counted)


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


def _busy_answers_per_item(part: Annotations[Any], is_busy: BoolArray) -> IntArray:
    return _count_by_item(part, is_busy[part.workers])


def _compared(part: Annotations[Any], is_busy: BoolArray, affordable: BoolArray) -> _Compared:
    return _Compared(part, is_busy[part.workers] & np.repeat(affordable, part.answers_per_item))


def _count_meetings(table: pd.DataFrame) -> IntArray:
    """Three rows: the code of each pair that met often enough, its shared and its identical items.

    Sorting a key per meeting is 3 to 14 times faster than multiplying sparse matrices.
    """
    keys = table["key"].to_numpy()
    if (keys[1:] < keys[:-1]).any():  # They come from several parts.
        keys = np.sort(keys)
    # A pair with enough meetings is sampled at least twice in a row. Most rare pairs are not.
    sampled = keys[:: _MIN_SHARED // 2] // 2
    pairs = np.unique(sampled[1:][sampled[1:] == sampled[:-1]])
    start, first_identical, stop = np.searchsorted(keys, [2 * pairs, 2 * pairs + 1, 2 * pairs + 2])
    counts = np.array([pairs.astype(np.int64), stop - start, stop - first_identical])
    return np.asarray(counts[:, stop - start >= _MIN_SHARED])


def _pair_of_key(table: pd.DataFrame) -> NDArray[Any]:
    return table["key"].to_numpy() // 2


def _sorted_meeting_keys(part: _Compared, is_busy: BoolArray) -> pd.DataFrame:
    """For each meeting, twice the code of its pair of workers, plus 1 if their labels are equal."""
    annotations, compared = part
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
    return pd.DataFrame({"key": keys}, copy=False)


def _meetings(
    part: _Compared, ones: IntArray, others: IntArray, per_answer: NDArray[Any]
) -> Iterator[tuple[NDArray[Any], ...]]:
    """Batches of some pairs' shared items: the pair, and `per_answer` for its two answers.

    This builds a table of workers by workers, so it is only for the pairs from `busiest`.
    """
    annotations, members = part.annotations, np.union1d(ones, others)
    member_of = np.full(annotations.worker_count, -1, dtype=np.int32)
    member_of[members] = np.arange(len(members))
    pair_of = np.full(len(members) ** 2, -1, dtype=np.int16)
    pair_of[member_of[ones] * len(members) + member_of[others]] = np.arange(len(ones))

    answered_by = member_of[annotations.workers]
    rows = part.rows & (answered_by >= 0)
    batches = list_meetings(_count_by_item(annotations, rows), answered_by[rows], per_answer[rows])
    for (one, other), (first, second) in batches:
        pairs = pair_of[one * len(members) + other]
        is_listed = pairs >= 0
        yield pairs[is_listed].astype(np.int64), first[is_listed], second[is_listed]


def _count_cells(part: _Compared, ones: IntArray, others: IntArray, shares: FloatArray) -> Cells:
    """One part's cells, from a share of each pair's items."""
    annotations, keys = part.annotations, [ones[:0]]
    codes, label_count = annotations.values.codes, len(annotations.values.labels)
    if (shares >= 1).all():
        for pairs, first, second in _meetings(part, ones, others, codes):
            keys.append(_cell_keys(pairs, first, second, label_count))
    else:
        for pairs, one, other in _meetings(part, ones, others, np.arange(len(annotations))):
            drawn = are_drawn(annotations.items[one] + annotations.first_item, shares[pairs])
            keys.append(_cell_keys(pairs, codes[one], codes[other], label_count)[drawn])
    return _cells_of(*np.unique(np.concatenate(keys), return_counts=True), annotations.values)


def _cell_keys(pairs: IntArray, first: IntArray, second: IntArray, label_count: int) -> IntArray:
    return (pairs * label_count + first) * label_count + second


def _cells_of(keys: IntArray, counts: IntArray, values: Values[Any]) -> Cells:
    """The cells that `keys` stand for, with only the labels that are in them."""
    rest, second = np.divmod(keys, len(values.labels))
    pairs, first = np.divmod(rest, len(values.labels))
    both = trimmed(values.with_codes(np.concatenate([first, second])))
    return Cells(pairs, both.take(slice(len(keys))), both.take(slice(len(keys), None)), counts)


def _count_later(part: _Compared, ones: IntArray, others: IntArray) -> FloatArray:
    times = part.annotations.columns["timestamp"].astype("datetime64[us]")
    later = np.zeros((2, len(ones)))
    for pair, one_time, other_time in _meetings(part, ones, others, times):
        later[0] += np.bincount(pair, one_time > other_time, len(ones))
        later[1] += np.bincount(pair, other_time > one_time, len(ones))
    return later
