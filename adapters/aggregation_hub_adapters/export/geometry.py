"""Regions on pictures, from their JSON forms to outlines in pixels."""

from typing import Any

import numpy as np

from aggregation_hub import FloatArray, InputError, quoted
from aggregation_hub.provisional import rectangle_corners
from aggregation_hub_adapters.export.material import Material, Region

_ELLIPSE_CORNERS = 48
"""With this many, a polygon has 99.7% of its ellipse's area."""
_HALF_PIXEL = 0.5


def require_one_sized_picture(material: Material, format_name: str) -> None:
    """Raises unless each item that has a region is one picture, of known size."""
    for item, drawn in material.drawn.items():
        if drawn.has_pages:
            raise InputError(
                f"{format_name} has one picture for each item, and the item {quoted(item)} has "
                "several. Export jsonl instead."
            )
        if material.size(item) is None:
            raise InputError(
                f"{format_name} needs the size of each picture, and the item {quoted(item)} has "
                "none. Give a table of item,width,height with --items."
            )


def in_pixels(points: Any, region: Region) -> FloatArray:
    """Pairs of x and y, which are percentages if their region has an `image_size`."""
    return np.asarray(np.asarray(points, float) * region.get("image_size", (100, 100)) / 100)


def outlines(region: Region) -> list[FloatArray]:
    """The corners of each separate part of a box or a mask."""
    if "rle" in region:
        return _outlines_of_pixels(region["rle"])
    if "ellipse" in region:
        return [_outline_of_ellipse(region)]
    if "points" in region:
        return [in_pixels(region["points"], region)]
    place = in_pixels([[region["x"], region["y"]], [region["width"], region["height"]]], region)
    return [rectangle_corners(np.array([[*place.ravel(), region.get("rotation", 0)]]))[0]]


def _outline_of_ellipse(region: Region) -> FloatArray:
    ellipse = region["ellipse"]
    measures = [[ellipse["x"], ellipse["y"]], [ellipse["radius_x"], ellipse["radius_y"]]]
    centre, (across, down) = in_pixels(measures, region)
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    # As complex numbers, turning is a multiplication.
    turn = np.exp(1j * np.radians(ellipse.get("rotation", 0)))
    offsets = (across * np.cos(angles) + 1j * down * np.sin(angles)) * turn
    return np.asarray(centre + np.column_stack([offsets.real, offsets.imag]))


def _outlines_of_pixels(rle: Region) -> list[FloatArray]:
    """The outer edge of each patch of pixels. An outline cannot have holes."""
    import shapely

    height, bounds = rle["size"][0], np.cumsum(rle["counts"]).tolist()
    strips = [
        shapely.box(x, max(start - x * height, 0), x + 1, min(end - x * height, height))
        for start, end in zip(bounds[::2], bounds[1::2], strict=False)
        for x in range(start // height, (end - 1) // height + 1)
        if end > start
    ]
    patches = shapely.get_parts(shapely.union_all(strips).simplify(_HALF_PIXEL))
    return [shapely.get_coordinates(patch.exterior)[:-1] for patch in patches]


def hull(region: Region) -> FloatArray:
    """The upper left and the lower right corner of the upright box around a region."""
    corners = np.concatenate(outlines(region))
    return np.array([corners.min(axis=0), corners.max(axis=0)])
