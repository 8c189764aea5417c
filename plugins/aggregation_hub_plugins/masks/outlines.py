"""Areas with straight sides: from a worker's corners, through the vote, and back to corners."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aggregation_hub import FloatArray

_FINEST_DETAIL = 0.002
"""An outline is simplified by at least this share of its size, which changes no visible shape."""
_SLIVER = 0.01
"""A hole or an island under this share of an area is left over from the vote, and goes."""


def enclosed(corners: FloatArray) -> BaseGeometry:
    """The area inside a polygon by the even-odd rule. It is empty if the polygon is a line."""
    polygon = shapely.Polygon(corners)
    if polygon.is_valid:
        return polygon
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(polygon)))
    return shapely.MultiPolygon(parts[shapely.area(parts) > 0].tolist())


def iou(area: BaseGeometry, other: BaseGeometry) -> float:
    """What two areas share, over what they cover together."""
    shared = area.intersection(other).area
    return min(shared / (area.area + other.area - shared), 1.0) if shared else 0.0


def covered(areas: Sequence[BaseGeometry], weights: FloatArray, needed: float) -> BaseGeometry:
    """Where the areas that lie on top of each other weigh at least `needed`."""
    # All the outlines cut the plane into cells, of which each is wholly in or out of every area.
    cells = shapely.get_parts(shapely.polygonize([shapely.union_all(shapely.boundary(areas))]))
    x, y = shapely.get_coordinates(shapely.point_on_surface(cells)).T
    shapely.prepare(areas)
    weight = weights @ np.array([shapely.contains_xy(area, x, y) for area in areas])
    return shapely.coverage_union_all(cells[weight >= needed])


def rings(area: BaseGeometry, most_corners: int) -> list[FloatArray]:
    """The corners of an area's outlines and holes, largest first, with at most about so many."""
    all_rings = shapely.get_rings(shapely.get_parts(area))
    sizes = np.asarray(shapely.area(shapely.polygons(all_rings)))
    order = np.argsort(-sizes, kind="stable")
    kept = all_rings[order[sizes[order] >= _SLIVER * sizes.max()]]
    tolerance = _FINEST_DETAIL * area.area**0.5
    while True:
        corners = [shapely.get_coordinates(ring)[:-1] for ring in shapely.simplify(kept, tolerance)]
        if sum(map(len, corners)) <= most_corners:
            return list(corners)
        if tolerance**2 > _SLIVER * area.area:
            return [_without_flat_corners(ring, tolerance) for ring in corners]
        tolerance *= 1.5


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
        distances = np.linalg.norm(joined[:, None] - ring[None], axis=2)
        leave, enter = np.unravel_index(distances.argmin(), distances.shape)
        joined = np.vstack([joined[: leave + 1], ring[enter:], ring[: enter + 1], joined[leave:]])
    return joined
