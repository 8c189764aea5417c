"""Sets of pixels as runs, so that the work grows with a mask's outline and not with its image.

Pixels are numbered column by column, as in COCO. A set is a rising array of edges: the first pixel
of a run, the first pixel after it, the first of the next run, and so on.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aggregation_hub import FloatArray, IntArray

_DRAWN_COLUMNS = 150
"""A mask's outline is traced from at most this many of its columns."""


def from_counts(counts: IntArray) -> IntArray:
    """The edges of COCO's run lengths, which start with the background.

    >>> from_counts(np.array([2, 3, 0, 1, 4])).tolist()
    [2, 6]
    """
    return _cancel_pairs(np.cumsum(counts[: len(counts) // 2 * 2]))


def to_counts(edges: IntArray, image_pixels: int) -> list[int]:
    """COCO's run lengths for a set."""
    counts = np.diff(edges, prepend=0, append=image_pixels)
    return list((counts if counts[-1] else counts[:-1]).tolist())


def decompress(text: str) -> list[int]:
    """The run lengths in one of COCO's strings.

    A character holds five bits of a signed number, and a sixth that says whether more follow. From
    the fourth on, a number is the difference from the last but one.

    >>> decompress("61X13mN000`0")
    [6, 1, 40, 4, 5, 4, 5, 4, 21]
    """
    counts: list[int] = []
    number = shift = 0
    for character in text:
        bits = ord(character) - ord("0")
        number |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20:
            number -= (1 << shift) if bits & 0x10 else 0
            counts.append(number + (counts[-2] if len(counts) > 2 else 0))
            number = shift = 0
    return counts


def from_area(area: BaseGeometry, width: int, height: int) -> IntArray:
    """The pixels of an image whose centres lie in an area."""
    points, ring = shapely.get_coordinates(
        shapely.get_rings(shapely.get_parts(area)), return_index=True
    )
    on_one_ring = ring[1:] == ring[:-1]
    (x1, y1), (x2, y2) = points[:-1][on_one_ring].T, points[1:][on_one_ring].T
    first, stop = (_next_centre(x, width) for x in (np.minimum(x1, x2), np.maximum(x1, x2)))
    side = np.repeat(np.arange(len(first)), stop - first)
    column = _ranges(first, stop)
    y = y1[side] + (column + 0.5 - x1[side]) * (y2 - y1)[side] / (x2 - x1)[side]
    return _cancel_pairs(column * height + _next_centre(y, height))


def to_area(edges: IntArray, height: int) -> BaseGeometry:
    """About the area that a set covers, for drawing it. A wide set is traced in coarse steps."""
    left, _, right, _ = bounds(edges, height)
    step = -((left - right) // _DRAWN_COLUMNS)
    tops = np.arange(left, right, step) * height
    sampled = np.column_stack([tops, tops + height]).ravel()
    # Runs that go on from one column to the next are cut, so these are not merged as a set's are.
    cuts = np.union1d(edges, sampled)
    is_in = np.searchsorted(edges, cuts, "right") & np.searchsorted(sampled, cuts, "right") & 1
    starts, stops = cuts[:-1][is_in[:-1] > 0], cuts[1:][is_in[:-1] > 0]
    column, top = np.divmod(starts, height)
    strips = shapely.box(column, top, np.minimum(column + step, right), top + stops - starts)
    return shapely.union_all(strips)


def bounds(edges: IntArray, height: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a set."""
    columns, rows = np.divmod(edges[0::2], height)
    bottom = int((rows + edges[1::2] - edges[0::2]).max())
    top = int(rows.min()) if bottom <= height else 0
    return int(columns[0]), top, (int(edges[-1]) - 1) // height + 1, min(bottom, height)


def pixel_count(edges: IntArray) -> int:
    """The size of a set."""
    return int((edges[1::2] - edges[0::2]).sum())


def iou(edges: IntArray, other: IntArray) -> float:
    """The pixels that two sets share, over those that they cover together.

    >>> iou(np.array([0, 4, 8, 10]), np.array([2, 9]))
    0.3
    """
    if not (len(edges) and len(other)):
        return 0.0
    steps = np.diff(edges, prepend=edges[0])
    steps[0::2] = 0
    covered_before = np.cumsum(steps)
    reached = np.interp(other, edges, covered_before)
    shared = (reached[1::2] - reached[0::2]).sum()
    return float(shared / (covered_before[-1] + pixel_count(other) - shared))


def covered(sets: Sequence[IntArray], weights: FloatArray, needed: float) -> IntArray:
    """The pixels whose sets weigh at least `needed`.

    >>> covered([np.array([0, 5]), np.array([3, 8]), np.array([5, 6])], np.ones(3), 2).tolist()
    [3, 6]
    """
    edges = np.concatenate([np.empty(0, np.int64), *sets])
    steps = np.repeat(weights, np.fromiter(map(len, sets), int)) * np.tile([1, -1], len(edges) // 2)
    order = np.argsort(edges, kind="stable")
    is_in = np.cumsum(steps[order]) >= needed
    return _cancel_pairs(edges[order][np.diff(is_in, prepend=False)])


def _cancel_pairs(edges: IntArray) -> IntArray:
    """Sorted edges without empty runs and empty gaps."""
    distinct, counts = np.unique(edges, return_counts=True)
    return np.asarray(distinct[counts % 2 == 1])


def _next_centre(coordinates: FloatArray, count: int) -> IntArray:
    """The first of `count` pixels whose centre is not before each coordinate, or else `count`."""
    return np.asarray(np.ceil(coordinates - 0.5).clip(0, count), np.int64)


def _ranges(starts: IntArray, stops: IntArray) -> IntArray:
    """The numbers of all these ranges, end to end."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
