"""Finds the regions that are near enough to be worth comparing, without trying every pair."""

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.errors import InputError

_QUERIES_AT_ONCE = 256
"""The index is asked in small steps, to notice a pile of regions before it fills the memory."""
_MOST_PAIRS = 10_000_000
"""This many pairs take about a minute and 2 GB to match."""


def touching_pairs(
    bounds: FloatArray, layers: IntArray, ones: IntArray, others: IntArray
) -> tuple[IntArray, IntArray]:
    """The sorted pairs of one of `ones` and one of `others` whose bounds touch on the same layer.

    >>> bounds = np.array([[0, 0, 2, 2], [2, 1, 3, 3], [5, 5, 6, 6], [0, 0, 9, 9]])
    >>> pairs = touching_pairs(bounds, np.array([0, 0, 0, 1]), np.array([0]), np.array([1, 2, 3]))
    >>> np.transpose(pairs).tolist()
    [[0, 1]]
    """
    # Only kinds of regions need shapely, which is slow to import.
    import shapely

    # Ranks keep the order of the edges, and let the layers lie side by side without rounding.
    across = np.unique(bounds[:, 0::2], return_inverse=True)[1].reshape(-1, 2)
    across += layers[:, None] * across.size
    # The index sees only a shape's bounds, and a diagonal is much quicker to make than a box.
    boxes = np.asarray(shapely.linestrings(across, bounds[:, 1::2]))
    index = shapely.STRtree(boxes[others])
    keys, count = [np.empty(0, np.int64)], 0
    for start in range(0, len(ones), _QUERIES_AT_ONCE):
        asked = ones[start : start + _QUERIES_AT_ONCE]
        rows, columns = index.query(boxes[asked])
        keys.append(np.sort(asked[rows] * len(boxes) + others[columns]))
        if (count := count + len(rows)) > _MOST_PAIRS:
            raise InputError(
                f"an item has over {_MOST_PAIRS:,} pairs of regions that lie on top of each other, "
                "which is too many to match. Split it into several items."
            )
    return np.divmod(np.concatenate(keys), len(boxes))
