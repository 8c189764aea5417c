"""Sorts the answers by item and worker, and keeps each worker's latest answer to an item."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, sort
from aggregation_hub.model import Values
from aggregation_hub.reading.cells import as_array
from aggregation_hub.wording import Tally

_UNDATED_CHANGES = (
    "In {cases} a worker gave one item different answers, and no timestamp tells which is later. "
    "The last row counts."
)


class Latest(NamedTuple):
    """The table's rows that count, sorted by item and then worker, with the codes of both."""

    rows: IntArray
    items: IntArray
    workers: IntArray


def latest_answers(
    usable: BoolArray,
    items: IntArray,
    workers: IntArray,
    values: Values[Any],
    table: pd.DataFrame,
    warn: Callable[[str], None],
) -> Latest:
    """Of the usable rows of each item and worker, the latest: by timestamp, or else the last.

    `items` is overwritten: on millions of rows, a new array costs more than the arithmetic.
    """
    worker_bits = int(workers.max(initial=0)).bit_length()
    keys = _join_in_place(items, workers, worker_bits)
    rows, sorted_keys = _sorted_rows(keys, usable)
    is_last = np.append(sorted_keys[:-1] != sorted_keys[1:], True)
    if not is_last.all():
        times = _times(table)
        if "timestamp" in table:
            rows = rows[np.lexsort((times[rows], sorted_keys))]
        last, earlier = np.flatnonzero(is_last), np.flatnonzero(~is_last)
        losers, winners = rows[earlier], rows[last[np.searchsorted(last, earlier)]]
        if undated := _count_undated_changes(losers, winners, times, values):
            warn(Tally(undated, _UNDATED_CHANGES))
        rows, sorted_keys = rows[last], sorted_keys[last]
    return Latest(rows, *_split_in_place(sorted_keys, worker_bits, spare=keys))


def _join_in_place(items: IntArray, workers: IntArray, worker_bits: int) -> IntArray:
    """One key per row, which sorts by item and then by worker. It takes the memory of `items`."""
    items <<= worker_bits
    items |= workers
    return items


def _split_in_place(keys: IntArray, worker_bits: int, spare: IntArray) -> tuple[IntArray, IntArray]:
    """The item and the worker of each key. They take the memory of `spare` and of `keys`."""
    items = np.right_shift(keys, worker_bits, out=spare[: len(keys)])
    keys &= (1 << worker_bits) - 1
    return items, keys


def _sorted_rows(keys: IntArray, usable: BoolArray) -> tuple[IntArray, IntArray]:
    """The usable rows in the stable order of their keys, and the keys in that order."""
    if usable.all():
        return sort(keys)
    order, sorted_keys = sort(keys[usable])
    return np.flatnonzero(usable)[order], sorted_keys


def _times(table: pd.DataFrame) -> IntArray:
    """Each row's time in microseconds. Unknown times are all equal, and before any known one."""
    if "timestamp" not in table:
        return np.zeros(len(table), dtype=np.int64)
    return as_array(table["timestamp"]).astype("datetime64[us]").astype(np.int64)


def _count_undated_changes(
    losers: IntArray, winners: IntArray, times: IntArray, values: Values[Any]
) -> int:
    """How many rows lose to a different answer only because it is further down the table."""
    same_time = times[losers] == times[winners]
    return int(np.count_nonzero(same_time & (values.codes[losers] != values.codes[winners])))
