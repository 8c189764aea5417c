"""A meeting is two answers to the same item. Lists them all without a loop over the items."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aggregation_hub.arrays import IntArray

_Sides: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

_MEETINGS_PER_BATCH = 1 << 16
"""Bounds the memory of the temporary arrays."""


def list_meetings(item_sizes: IntArray, *columns: NDArray[Any]) -> Iterator[list[_Sides]]:
    """Batches of meetings, with each column's entries for the earlier and for the later answer.

    The rows of the columns are answers, sorted by item, and `item_sizes` counts each item's.

    >>> [[(earlier, later)]] = list_meetings(np.array([1, 3]), np.arange(4))
    >>> earlier.tolist(), later.tolist()
    ([1, 1, 2], [2, 3, 3])
    """
    item_starts = np.cumsum(item_sizes) - item_sizes
    # Items of one size form a rectangular table, and share one list of index pairs.
    sizes = np.flatnonzero(np.bincount(item_sizes))
    for size in sizes[sizes > 1].tolist():
        earlier, later = np.triu_indices(size, 1)
        starts = item_starts[item_sizes == size]
        items_per_batch = _MEETINGS_PER_BATCH // len(earlier) + 1
        for first in range(0, len(starts), items_per_batch):
            rows = np.arange(size)[:, None] + starts[first : first + items_per_batch]
            tables = (column[rows] for column in columns)
            yield [(table[earlier].ravel(), table[later].ravel()) for table in tables]
