"""Sets of pixels as runs, so that the work grows with a mask's outline and not with its image.

Pixels are numbered column by column, as in COCO. A set is a rising array of edges: the first pixel
of a run, the first pixel after it, the first of the next run, and so on.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from aggregation_hub import FloatArray, InputError, IntArray
from aggregation_hub.provisional import batches
from aggregation_hub_plugins.regions.intervals import ranges

_LONGEST_COUNT = 60
"""In bits."""
MOST_EDGES = 10_000_000
"""In the sets that are made from polygons at one time, which then takes about 1 GB."""
_EDGES_AT_ONCE = 1 << 16
"""Pairs of sets are compared in batches of about this many edges, which stay in the cache."""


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
        if shift > _LONGEST_COUNT:
            raise ValueError("a mask with a run that is longer than any image")
        if not bits & 0x20:
            number -= (1 << shift) if bits & 0x10 else 0
            counts.append(number + (counts[-2] if len(counts) > 2 else 0))
            number = shift = 0
    return counts


def from_polygons(corners: FloatArray, owners: IntArray, width: int, height: int) -> list[IntArray]:
    """For each polygon, the pixels of an image whose centres lie in it by the even-odd rule.

    `owners` has each corner's polygon, and rises from 0 without gaps.

    >>> from_polygons(np.array([[0, 1], [2, 1], [2, 3], [0, 3]]), np.zeros(4, int), 9, 10)
    [array([ 1,  3, 11, 13])]
    """
    ends = np.stack([corners, corners[next_corners(owners)]])
    (x1, y1), (x2, y2) = np.where(ends[0, :, :1] < ends[1, :, :1], ends, ends[::-1]).swapaxes(1, 2)
    first, stop = _next_centre(x1, width), _next_centre(x2, width)
    if (stop - first).sum() > MOST_EDGES:
        raise InputError(
            f"a polygon that is compared with a mask of pixels crosses over {MOST_EDGES:,} columns "
            "of their image, which is the limit. Scale the image down."
        )
    side, column = np.repeat(np.arange(len(first)), stop - first), ranges(first, stop)
    y = y1[side] + (column + 0.5 - x1[side]) * (y2 - y1)[side] / (x2 - x1)[side]
    stride = width * height + 1
    edges = _cancel_pairs(owners[side] * stride + column * height + _next_centre(y, height))
    return np.split(edges % stride, np.searchsorted(edges, np.arange(1, owners[-1] + 1) * stride))


def next_corners(owners: IntArray) -> IntArray:
    """For each corner, given its polygon, the position of the next one on the way round."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    following = np.arange(len(owners)) + 1
    following[np.append(firsts[1:], len(owners)) - 1] = firsts
    return following


def travel(corners: FloatArray, owners: IntArray) -> float:
    """How far all the polygons' outlines go to the left and to the right."""
    return float(np.abs(corners[next_corners(owners), 0] - corners[:, 0]).sum())


def pixel_count(edges: IntArray) -> int:
    """The size of a set."""
    return int((edges[1::2] - edges[0::2]).sum())


class Sets:
    """Many sets, laid end to end so that they are all worked on at once."""

    def __init__(self, edges: IntArray, lengths: Sequence[int], image_pixels: int) -> None:
        """`edges` has those of one set after another, and `lengths` how many each set has.

        No set's image has more than `image_pixels`.
        """
        self.edges = edges
        self.offsets = np.cumsum([0, *lengths])
        self.stride = image_pixels + 1

    @cached_property
    def end_to_end(self) -> IntArray:
        """The edges as those of one set, with each set `stride` after the one before."""
        lengths = np.diff(self.offsets)
        return np.asarray(self.edges + np.repeat(np.arange(len(lengths)) * self.stride, lengths))

    @cached_property
    def pixel_counts(self) -> IntArray:
        return np.asarray(np.diff(self._pixels_before_run[self.offsets // 2]))

    def bounds(self, heights: IntArray) -> IntArray:
        """A row of left, top, right and bottom for each set, of which none may be empty."""
        starts, stops, first_runs = self.edges[0::2], self.edges[1::2], self.offsets // 2
        rows = starts % np.repeat(heights, np.diff(first_runs))
        bottom = np.maximum.reduceat(rows + stops - starts, first_runs[:-1])
        top = np.minimum.reduceat(rows, first_runs[:-1]) * (bottom <= heights)
        left, last = starts[first_runs[:-1]] // heights, (stops[first_runs[1:] - 1] - 1) // heights
        return np.column_stack([left, top, last + 1, np.minimum(bottom, heights)])

    def ious(self, ones: IntArray, others: IntArray) -> FloatArray:
        """The pixels that each two sets share, over those that they cover together.

        >>> Sets(np.array([0, 4, 8, 10, 2, 9]), [4, 2], 12).ious(np.array([0]), np.array([1]))
        array([0.3])
        """
        shared, lengths = np.zeros(len(ones)), np.diff(self.offsets)
        # The number of pixels up to a place rises in a line along a run, and stays along a gap.
        places = self.end_to_end.astype(float)
        pixels_before = np.repeat(self._pixels_before_run.astype(float), 2)[1:-1]
        both = np.flatnonzero((lengths[ones] > 0) & (lengths[others] > 0))
        for batch in batches(lengths[others[both]], _EDGES_AT_ONCE):
            one, other = ones[both[batch]], others[both[batch]]
            edges = self.edges[ranges(self.offsets[other], self.offsets[other + 1])]
            edges += np.repeat(one * self.stride, lengths[other])
            reached = np.interp(edges, places, pixels_before)
            first_runs = (np.cumsum(lengths[other]) - lengths[other]) // 2
            shared[both[batch]] = np.add.reduceat(reached[1::2] - reached[0::2], first_runs)
        together = self.pixel_counts[ones] + self.pixel_counts[others] - shared
        return np.asarray(shared / together.clip(1))

    @cached_property
    def _pixels_before_run(self) -> IntArray:
        return np.concatenate([[0], np.cumsum(self.edges[1::2] - self.edges[0::2])])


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
    if (edges[1:] > edges[:-1]).all():
        return edges
    distinct, counts = np.unique(edges, return_counts=True)
    return np.asarray(distinct[counts % 2 == 1])


def _next_centre(coordinates: FloatArray, count: int) -> IntArray:
    """The first of `count` pixels whose centre is not before each coordinate, or else `count`."""
    return np.asarray(np.ceil(coordinates - 0.5).clip(0, count), np.int64)
