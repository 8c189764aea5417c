"""The overlap of many pairs of areas, from their sides alone.

An upright line meets a top side of an area for each bottom side. The length that it has in both of
two areas is half the distance from each top of one to each bottom of the other, less half that from
top to top and from bottom to bottom. Integrating this over x takes no cutting of polygons, and is
several times quicker than `shapely.intersection`.
"""

from typing import NamedTuple

import numpy as np
import shapely

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.masks.outlines import Areas, rings_of
from aggregation_hub_plugins.regions.intervals import Intervals

_NOISE = 1e-12
"""An IoU this close to 0 or 1 is off only by rounding."""


class _Sides(NamedTuple):
    """The sides of many areas, but for the upright ones."""

    area: IntArray
    left: FloatArray
    right: FloatArray
    y: FloatArray
    """At the left end."""
    slope: FloatArray
    sign: FloatArray
    """1 for a top and -1 for a bottom."""

    def at(self, x: FloatArray, sides: IntArray) -> FloatArray:
        """The y of each of these sides at its x."""
        return self.y[sides] + self.slope[sides] * (x - self.left[sides])


def ious(areas: Areas, ones: IntArray, others: IntArray) -> FloatArray:
    """What each `areas[one]` and `areas[other]` share, over what they cover together.

    >>> squares = shapely.box([0, 1], 0, [2, 3], 2)
    >>> ious(squares, np.array([0, 0]), np.array([0, 1])).round(3).tolist()
    [1.0, 0.333]
    """
    sides, shared = _sides(areas), np.zeros(len(ones))
    intervals = Intervals(sides.area, sides.left, sides.right, len(areas))
    for pair, one, other in intervals.meetings(ones, others):
        signs = sides.sign[one] * sides.sign[other]
        np.subtract.at(shared, pair, signs * _area_between(sides, one, other) / 2)
    sizes = shapely.area(areas)
    together = sizes[ones] + sizes[others] - shared
    found = np.divide(shared, together, out=np.zeros(len(ones)), where=together > 0)
    return np.where(found < _NOISE, 0.0, np.where(found > 1 - _NOISE, 1.0, found))


def _sides(areas: Areas) -> _Sides:
    rings, area_of_ring = rings_of(shapely.orient_polygons(areas))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    x, y = corners.T
    start = np.flatnonzero((ring[1:] == ring[:-1]) & (x[1:] != x[:-1]))
    goes_left = x[start + 1] < x[start]
    left, right = start + goes_left, start + ~goes_left
    slopes = (y[right] - y[left]) / (x[right] - x[left])
    signs = np.where(goes_left, -1.0, 1.0)
    return _Sides(area_of_ring[ring[start]], x[left], x[right], y[left], slopes, signs)


def _area_between(sides: _Sides, one: IntArray, other: IntArray) -> FloatArray:
    """Between each two sides, of which the other starts no further left, while both go on."""
    left, right = sides.left[other], np.minimum(sides.right[one], sides.right[other])
    at_left = sides.y[other] - sides.at(left, one)
    at_right = at_left + (sides.slope[other] - sides.slope[one]) * (right - left)
    both = np.abs(at_left) + np.abs(at_right)
    # Sides that cross have two triangles between them, and any others a trapezium.
    crossing = np.minimum(at_left * at_right, 0) / np.maximum(both, np.finfo(float).tiny)
    return np.asarray((both / 2 + crossing) * (right - left))
