"""The geometry of many rectangles at once.

A rectangle is a row of x, y, width, height and rotation. It is turned clockwise by `rotation`
degrees about its corner at (x, y).
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from aggregation_hub.arrays import FloatArray, IntArray

_Points: TypeAlias = NDArray[np.complex128]
"""Points as complex numbers, so that a product turns them."""


def rectangle_corners(rectangles: FloatArray) -> FloatArray:
    """For each rectangle, the x and y of its four corners."""
    x, y, width, height, rotation = rectangles.T[:, :, None]
    offsets = width * np.array([0, 1, 1, 0]) + 1j * height * np.array([0, 0, 1, 1])
    corners = x + 1j * y + offsets * _turn(rotation)
    return np.stack([corners.real, corners.imag], axis=-1)


def rectangle_ious(ones: FloatArray, others: FloatArray) -> FloatArray:
    """The IoU of each pair of rectangles. Those without an area match only themselves."""
    ious = _upright_ious(ones[:, :4], others[:, :4])
    turned = (ones[:, 4] != 0) | (others[:, 4] != 0)
    if turned.any():
        ious[turned] = _polygon_ious(*map(rectangle_corners, (ones[turned], others[turned])))
    return ious


def _upright_ious(ones: FloatArray, others: FloatArray) -> FloatArray:
    (x, y, width, height), (other_x, other_y, other_width, other_height) = ones.T, others.T
    across = np.minimum(x + width, other_x + other_width) - np.maximum(x, other_x)
    down = np.minimum(y + height, other_y + other_height) - np.maximum(y, other_y)
    shared = np.maximum(across, 0) * np.maximum(down, 0)
    covered = width * height + other_width * other_height - shared
    if (has_area := covered > 0).all():
        return np.asarray(shared / covered)
    same = (ones == others).all(axis=1).astype(float)
    return np.asarray(np.divide(shared, covered, out=same, where=has_area))


def _polygon_ious(corners: FloatArray, other_corners: FloatArray) -> FloatArray:
    # Only kinds of regions need shapely, which is slow to import.
    import shapely

    ones, others = shapely.polygons(corners), shapely.polygons(other_corners)
    areas, other_areas = np.asarray(shapely.area(ones)), np.asarray(shapely.area(others))
    same = (corners == other_corners).all(axis=(1, 2))
    ious = same.astype(float)
    to_cut = ~same & (areas > 0) & (other_areas > 0)
    shared = shapely.area(shapely.intersection(*np.array([ones, others])[:, to_cut]))
    ious[to_cut] = np.minimum(shared / ((areas + other_areas)[to_cut] - shared), 1)
    return np.asarray(ious)


def middle_rectangles(
    rectangles: FloatArray, groups: IntArray, middle: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    """For each group, the rectangle with the middle of its members' rotations and of each edge.

    `groups` rises from 0 without gaps. `middle` takes a number per rectangle, and gives one per
    group.
    """
    x, y, width, height, rotation = rectangles.T
    size = width + 1j * height
    centre = x + 1j * y + size / 2 * _turn(rotation)

    # A rectangle turned by a quarter, with its sides exchanged, is the same rectangle. So each is
    # described by the turn that is within 45 degrees of its group's first.
    first_rotation = rotation[np.flatnonzero(np.diff(groups, prepend=-1))]
    quarters, tilt = np.divmod(rotation - first_rotation[groups] + 45, 90)
    size = np.where(quarters % 2, height + 1j * width, size)
    fused_rotation = first_rotation + middle(tilt - 45)

    # Edges are compared in the frame in which the fused rectangle is upright.
    centre = centre / _turn(fused_rotation)[groups]
    near, far = (
        middle(corner.real) + 1j * middle(corner.imag)
        for corner in (centre - size / 2, centre + size / 2)
    )
    origin, sides = near * _turn(fused_rotation), far - near
    return np.column_stack([origin.real, origin.imag, sides.real, sides.imag, fused_rotation])


def _turn(degrees: FloatArray) -> _Points:
    return np.asarray(np.exp(1j * np.radians(degrees)))
