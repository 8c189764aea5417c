"""Finds the regions that are near enough to be worth comparing, without trying every pair."""

from itertools import pairwise

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray, rank
from aggregation_hub.errors import InputError

_PAIRS_AT_ONCE = 1 << 18
"""About this many pairs of regions are measured in one batch, which keeps the arrays small."""
_FOUND_AT_ONCE = 1 << 21
"""One question to the index finds at most about this many, so a pile cannot fill the memory."""
MOST_PAIRS = 10_000_000
"""Each is counted in both orders. This many take under a minute and 2 GB to match."""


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
    layer_of, distinct = rank(layers)
    at_most = np.bincount(layer_of[others], minlength=len(distinct))[layer_of[ones]]
    for batch in batches(at_most, _FOUND_AT_ONCE):
        asked = ones[batch]
        rows, columns = index.query(boxes[asked])
        keys.append(np.sort(asked[rows] * len(boxes) + others[columns]))
        if (count := count + len(rows)) > MOST_PAIRS:
            raise InputError(
                f"there are over {MOST_PAIRS:,} pairs of regions that lie on top of each other, "
                "which is too many to match. Split the item into several."
            )
    return np.divmod(np.concatenate(keys), len(boxes))


def batches(costs: IntArray, budget: int = _PAIRS_AT_ONCE) -> list[slice]:
    """Runs of positions whose costs add up to about `budget` each. None is empty.

    >>> batches(np.array([2, 2, 9, 1]), 5)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(costs)]) if len(costs)]
