"""The outlines of sets of pixels, for drawing them."""

from typing import NamedTuple

import numpy as np
import shapely

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.masks import outlines, runs
from aggregation_hub_plugins.regions.intervals import ranges

_TRACED_COLUMNS = 150
"""A set's outline is traced from at most this many of its columns."""
_VISIBLE_COLUMNS = 720
"""A page shows no more than this many columns of an image, so finer detail is left out."""
_COARSEST_DETAIL = 0.1
"""However small a set is on its image, what is left out is under this share of its size."""


class _Strips(NamedTuple):
    """Upright rectangles that stand for some of the sets' columns."""

    owner: IntArray
    left: IntArray
    right: IntArray
    top: IntArray
    bottom: IntArray


def trace(sets: runs.Sets, image_sizes: IntArray) -> list[list[FloatArray]]:
    """For each set, the corners of its outlines and holes. `image_sizes` has width and height."""
    widths, heights = image_sizes.T
    sizes = np.sqrt(sets.pixel_counts)
    unseen = np.minimum(widths / _VISIBLE_COLUMNS, _COARSEST_DETAIL * sizes)
    rings, owners = _rings(_strips(sets, heights, least_step=unseen.astype(np.int64)))
    kept = outlines.without_slivers(np.asarray(shapely.area(shapely.polygons(rings))), owners)
    tolerances = np.maximum(unseen, outlines.FINEST_DETAIL * sizes)[owners[kept]]
    lines = shapely.simplify(rings[kept], tolerances, preserve_topology=False)
    # A ring that is thinner than the tolerance would be left without corners.
    lines = np.where(shapely.get_num_coordinates(lines) > 3, lines, rings[kept])
    traced: list[list[FloatArray]] = [[] for _ in widths]
    for owner, corners in zip(owners[kept].tolist(), outlines.corners_of(lines), strict=True):
        traced[owner].append(corners)
    return traced


def _strips(sets: runs.Sets, heights: IntArray, least_step: IntArray) -> _Strips:
    left, _, right, _ = sets.bounds(heights).T
    steps = np.maximum(-((left - right) // _TRACED_COLUMNS), least_step)
    counts = -((left - right) // steps)
    owner = np.repeat(np.arange(len(counts)), counts)
    column = left[owner] + ranges(np.zeros_like(counts), counts) * steps[owner]

    # Each sampled column takes the part of each run that lies in it.
    top = owner * sets.stride + column * heights[owner]
    bottom = top + heights[owner]
    starts, stops = sets.end_to_end[0::2], sets.end_to_end[1::2]
    first, stop = np.searchsorted(stops, top, "right"), np.searchsorted(starts, bottom)
    run, sample = ranges(first, stop), np.repeat(np.arange(len(top)), stop - first)
    return _Strips(
        owner[sample],
        column[sample],
        np.minimum(column + steps[owner], right[owner])[sample],
        np.maximum(starts[run], top[sample]) - top[sample],
        np.minimum(stops[run], bottom[sample]) - top[sample],
    )


def _rings(strips: _Strips) -> tuple[outlines.Areas, IntArray]:
    """The rings around the strips, and the owner of each.

    The way round goes right along each top and left along each bottom. Between two columns, the
    highest of those sides that ends there leads to the highest that starts there, and so on down.
    """
    owner, y = np.tile(strips.owner, 2), np.concatenate([strips.top, strips.bottom])
    from_x = np.concatenate([strips.left, strips.right])
    to_x = np.concatenate([strips.right, strips.left])
    following = np.empty(len(y), np.int64)
    following[np.lexsort((y, to_x, owner))] = np.lexsort((y, from_x, owner))
    sides, ring_of_side = _cycles(following.tolist())
    corners = np.column_stack([from_x, y, to_x, y])[sides].reshape(-1, 2)
    rings = shapely.linearrings(corners, indices=np.repeat(ring_of_side, 2))
    return np.asarray(rings), owner[sides][np.diff(ring_of_side, prepend=-1) > 0]


def _cycles(following: list[int]) -> tuple[list[int], IntArray]:
    """The members of a permutation's cycles, one cycle after the other, and the cycle of each.

    >>> members, cycles = _cycles([2, 1, 0])
    >>> members, cycles.tolist()
    ([0, 2, 1], [0, 0, 1])
    """
    is_taken = [False] * len(following)
    members: list[int] = []
    starts = []
    for first in range(len(following)):
        if not is_taken[first]:
            starts.append(len(members))
            member = first
            while not is_taken[member]:
                is_taken[member] = True
                members.append(member)
                member = following[member]
    return members, np.repeat(np.arange(len(starts)), np.diff([*starts, len(members)]))
