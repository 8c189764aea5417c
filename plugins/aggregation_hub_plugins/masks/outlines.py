"""Areas with straight sides: from a worker's corners, through the vote, and back to corners.

Each function works on many areas at once, since a call to shapely costs as much as a small area.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray

from aggregation_hub import FloatArray, IntArray
from aggregation_hub.provisional import batches, expand

Areas: TypeAlias = NDArray[Any]
"""An array of shapely's geometries."""

FINEST_DETAIL = 0.002
"""An outline is simplified by at least this share of its size, which changes no visible shape."""
SLIVER = 0.01
"""A hole or an island under this share of an area is left over from the vote, and goes."""


def enclosed(corners: FloatArray, owners: IntArray) -> Areas:
    """The area inside each polygon by the even-odd rule. It is empty if the polygon is a line.

    `owners` has each corner's polygon, and rises from 0 without gaps.
    """
    areas: Areas = np.asarray(shapely.polygons(shapely.linearrings(corners, indices=owners)))
    for index in np.flatnonzero(~shapely.is_valid(areas)):
        parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(areas[index])))
        areas[index] = shapely.MultiPolygon(parts[shapely.area(parts) > 0].tolist())
    return areas


def covered(areas: Areas, offsets: IntArray, weights: FloatArray, needed: float) -> Areas:
    """For each group of areas, where those that lie on top of each other weigh at least `needed`.

    Group `i` has the areas from `offsets[i]` up to `offsets[i + 1]`.
    """
    # A group's outlines cut the plane into cells, each wholly in or out of each of its areas.
    groups = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    outlines = _collections(shapely.boundary(areas), groups, len(offsets) - 1)
    noded = np.asarray(shapely.union_all(outlines, axis=1))
    cells, group_of_cell = shapely.get_parts(shapely.polygonize(noded[:, None]), return_index=True)
    x, y = shapely.get_coordinates(shapely.point_on_surface(cells)).T
    shapely.prepare(areas)
    wins = np.zeros(len(cells), dtype=bool)
    for batch in batches(np.diff(offsets)[group_of_cell]):
        cell, area = expand(offsets, group_of_cell[batch])
        is_in = shapely.contains_xy(areas[area], x[batch][cell], y[batch][cell])
        wins[batch] = np.bincount(cell, weights[area] * is_in) >= needed
    winners = _collections(cells[wins], group_of_cell[wins], len(offsets) - 1)
    return np.asarray(shapely.coverage_union_all(winners, axis=1))


def _collections(shapes: Areas, groups: IntArray, count: int) -> Areas:
    """A column with the shapes of each of `count` groups in one collection, which may be empty."""
    collections = np.full(count, shapely.GeometryCollection())
    if len(shapes):
        shapely.geometrycollections(shapes, indices=groups, out=collections)
    return collections[:, None]


def rings(areas: Areas, most_corners: IntArray) -> list[list[FloatArray]]:
    """The corners of each area's outlines and holes, largest first, with at most about so many."""
    sizes, (kept, owners) = shapely.area(areas), _large_rings(areas)
    tolerances, simpler = FINEST_DETAIL * np.sqrt(sizes), kept.copy()
    # The quick way keeps fewer corners, and soon passes the tolerances that are far too small.
    for keeps_topology in (False, True):
        is_open = np.ones(len(areas), dtype=bool)
        while is_open.any():
            again = is_open[owners]
            simpler[again] = shapely.simplify(
                kept[again], tolerances[owners[again]], preserve_topology=keeps_topology
            )
            counts = np.bincount(owners, shapely.get_num_coordinates(simpler) - 1, len(areas))
            has_too_many = counts > most_corners
            is_open = has_too_many & (tolerances**2 <= SLIVER * sizes)
            tolerances[is_open] *= 1.5
    found: list[list[FloatArray]] = [[] for _ in areas]
    for owner, ring in zip(owners.tolist(), corners_of(simpler), strict=True):
        is_flattened = has_too_many[owner]
        found[owner].append(
            _without_flat_corners(ring, tolerances[owner]) if is_flattened else ring
        )
    return found


def corners_of(closed_lines: Areas) -> list[FloatArray]:
    """The corners of each line, without the last, which is the first again."""
    corners = shapely.get_coordinates(closed_lines)
    offsets = [0, *np.cumsum(shapely.get_num_coordinates(closed_lines)).tolist()]
    return [corners[start : stop - 1] for start, stop in pairwise(offsets)]


def rings_of(areas: Areas) -> tuple[Areas, IntArray]:
    """The areas' outlines and holes, and for each its area's position."""
    parts, area_of_part = shapely.get_parts(areas, return_index=True)
    all_rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    return all_rings, area_of_part[part_of_ring]


def _large_rings(areas: Areas) -> tuple[Areas, IntArray]:
    all_rings, owners = rings_of(areas)
    kept = without_slivers(np.asarray(shapely.area(shapely.polygons(all_rings))), owners)
    return all_rings[kept], owners[kept]


def without_slivers(sizes: FloatArray, owners: IntArray) -> IntArray:
    """The positions of the rings that are no slivers: owner by owner, and the largest first."""
    largest = np.zeros(owners.max(initial=0) + 1)
    np.maximum.at(largest, owners, sizes)
    order = np.lexsort((-sizes, owners))
    return np.asarray(order[(sizes >= SLIVER * largest[owners])[order]])


def _without_flat_corners(ring: FloatArray, tolerance: float) -> FloatArray:
    """Drops the corners that lie near the line between their neighbours, which `simplify` may keep.

    >>> _without_flat_corners(np.array([[0, 0], [5, 1], [10, 0], [5, 9]]), 2).tolist()
    [[0, 0], [10, 0], [5, 9]]
    """
    while len(ring) > 3:
        neighbours = np.stack([np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0)], axis=1)
        distances = shapely.distance(shapely.points(ring), shapely.linestrings(neighbours))
        if distances.min() > tolerance:
            break
        ring = np.delete(ring, distances.argmin(), axis=0)
    return ring


def as_one_ring(rings: Sequence[FloatArray]) -> FloatArray:
    """One polygon with the same area by the even-odd rule.

    It leaves the first ring for each hole or island, and comes back along the same line.
    """
    joined = rings[0]
    for ring in rings[1:]:
        distances, nearest = scipy.spatial.KDTree(ring).query(joined)
        leave = np.argmin(distances)
        enter = np.asarray(nearest)[leave]
        joined = np.vstack([joined[: leave + 1], ring[enter:], ring[: enter + 1], joined[leave:]])
    return joined
