"""One labelled area of an image, in JSON and back."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely

from aggregation_hub import FloatArray, IntArray
from aggregation_hub.provisional import Attribute, RegionChoices, parse_image_size, parse_number
from aggregation_hub_plugins.masks import ellipses, outlines, runs
from aggregation_hub_plugins.masks.tangles import cross_more_than

DECIMALS = 6
"""A fused shape is rounded to this many, which is fine enough even for shares of an image."""
_ELLIPSE_KEYS = ("x", "y", "radius_x", "radius_y", "rotation")
_EDGE = np.dtype("<u4")
_MOST_PIXELS = 2**32 - 1
"""In one image: what an edge can count."""
_MOST_CORNERS = 20_000
_MOST_SELF_CROSSINGS = 1_000
"""It takes half a second to find what lies inside such a scribble, and that grows as a square."""
_LARGEST_COORDINATE = 1e15
_ROUNDING = 1e-12
"""Well over the share by which a sum of products of corners can be off."""


class Mask(NamedTuple):
    """A polygon, an ellipse or a set of pixels. The fields of the other two forms are empty.

    With an `image_size` (width, height), a polygon or an ellipse is in percentages of the image.
    """

    label: str
    points: tuple[tuple[float, float], ...] = ()
    ellipse: tuple[float, ...] = ()
    """The centre's x and y, the two radii, and the rotation."""
    pixels: bytes = b""
    """The edges of the runs, packed: as a tuple they would take ten times the memory."""
    image_size: tuple[float, ...] = ()
    choices: RegionChoices = ()
    attributes: tuple[Attribute, ...] = ()

    def scale(self) -> FloatArray:
        """The pixels in one unit of a polygon's or an ellipse's x and y."""
        return np.array(self.image_size) / 100 if self.image_size else np.ones(2)

    def ellipse_scale(self) -> FloatArray:
        """The factors that turn `ellipse` into pixels."""
        return np.array([*self.scale(), *self.scale(), 1])

    def corners(self) -> FloatArray:
        """The corners of a polygon, or of one that stands for an ellipse, in pixels."""
        if self.ellipse:
            return ellipses.corners(self.ellipse * self.ellipse_scale())
        corners = np.fromiter(chain.from_iterable(self.points), float).reshape(-1, 2)
        return corners * self.scale() if self.image_size else corners

    def size(self) -> int:
        """How many numbers the mask's shape has, once it is unpacked."""
        return len(self.pixels) // _EDGE.itemsize or 2 * (len(self.points) or ellipses.CORNERS)

    def edges(self, image_size: tuple[float, ...]) -> IntArray:
        """The mask's pixels on an image of this size. It has none if it is of another image."""
        if not self.pixels:
            return runs.from_polygons(*corners_of([self]), *map(int, image_size))[0]
        packed = self.pixels if image_size == self.image_size else b""
        return np.frombuffer(packed, _EDGE).astype(np.int64)


def corners_of(masks: Sequence[Mask]) -> tuple[FloatArray, IntArray]:
    """The `corners` of polygons and ellipses, end to end, and for each its mask's position."""
    listed = [mask.points or mask.corners().tolist() for mask in masks]
    corners = np.fromiter(chain.from_iterable(chain.from_iterable(listed)), float).reshape(-1, 2)
    owners = np.repeat(np.arange(len(masks)), np.fromiter(map(len, listed), np.int64))
    if any(mask.image_size for mask in masks):
        sizes = [
            mask.image_size if mask.points and mask.image_size else (100, 100) for mask in masks
        ]
        corners *= (np.array(sizes) / 100)[owners]
    return corners, owners


def areas_of(masks: Sequence[Mask]) -> outlines.Areas:
    """What each of these polygons and ellipses covers, in pixels."""
    return outlines.enclosed(*corners_of(masks)) if masks else np.empty(0, object)


def sets_of(masks: Sequence[Mask]) -> runs.Sets:
    """These masks of pixels, each on its own image."""
    edges = np.frombuffer(b"".join(mask.pixels for mask in masks), _EDGE).astype(np.int64)
    lengths = [len(mask.pixels) // _EDGE.itemsize for mask in masks]
    return runs.Sets(edges, lengths, int(image_sizes(masks).prod(axis=1).max()))


def image_sizes(masks: Sequence[Mask]) -> IntArray:
    """A row of width and height for each of these masks of pixels."""
    sizes = chain.from_iterable(mask.image_size for mask in masks)
    return np.fromiter(sizes, np.int64).reshape(-1, 2)


def of_pixels(edges: IntArray, image_size: tuple[float, ...], label: str) -> Mask:
    """The mask of a set of pixels."""
    return Mask(label, pixels=edges.astype(_EDGE).tobytes(), image_size=image_size)


def size_of_pixels(masks: Sequence[Mask]) -> tuple[float, ...]:
    """The image size of the first mask that is a set of pixels, or () if none is."""
    return next((mask.image_size for mask in masks if mask.pixels), ())


def as_points(corners: FloatArray) -> tuple[tuple[float, float], ...]:
    """An array of corners in the form that a mask keeps."""
    return tuple(map(tuple, corners.tolist()))


def parse_mask(fields: dict[str, Any], label: str) -> Mask:
    """The mask that a JSON object describes."""
    if "rle" in fields:
        return _parse_pixels(fields["rle"], label)
    if "ellipse" in fields:
        return Mask(label, (), _parse_ellipse(fields["ellipse"]), b"", parse_image_size(fields))
    return Mask(label, _parse_polygon(fields["points"]), image_size=parse_image_size(fields))


def mask_to_json(mask: Mask) -> dict[str, Any]:
    """A mask's shape, in the form that `parse_mask` reads."""
    if mask.pixels:
        width, height = map(int, mask.image_size)
        counts = runs.to_counts(mask.edges(mask.image_size), width * height)
        return {"rle": {"size": [height, width], "counts": counts}}
    size = {"image_size": list(mask.image_size)} if mask.image_size else {}
    if mask.ellipse:
        return {"ellipse": dict(zip(_ELLIPSE_KEYS, mask.ellipse, strict=True)), **size}
    return {"points": [list(point) for point in mask.points], **size}


def _parse_polygon(points: Any) -> tuple[tuple[float, float], ...]:
    if len(points) > _MOST_CORNERS:
        raise ValueError(f"a polygon with over {_MOST_CORNERS:,} corners")
    if len(points) < 3:
        raise ValueError("a polygon with fewer than three corners")
    corners = np.array(points, dtype=float)
    if corners.shape != (len(points), 2) or not np.abs(corners).max() < _LARGEST_COORDINATE:
        raise ValueError("a polygon whose corners are not pairs of numbers")
    if _is_scribble(corners):
        raise ValueError(f"a polygon that crosses itself over {_MOST_SELF_CROSSINGS:,} times")
    polygon = as_points(corners)
    if not has_area(polygon):
        raise ValueError("a polygon without an area")
    return polygon


def _is_scribble(corners: FloatArray) -> bool:
    if len(corners) ** 2 // 2 <= _MOST_SELF_CROSSINGS or shapely.is_simple(
        shapely.linearrings(corners)
    ):
        return False
    return cross_more_than(_MOST_SELF_CROSSINGS, corners, np.zeros(len(corners), np.int64))


def has_area(points: tuple[tuple[float, float], ...]) -> bool:
    """Whether a polygon is more than a line. The shoelace formula shows that of nearly all."""
    forward = backward = magnitude = 0.0
    for (x, y), (next_x, next_y) in pairwise((*points, points[0])):
        forward += x * next_y
        backward += y * next_x
        magnitude += x * x + y * y
    if abs(forward - backward) > _ROUNDING * magnitude:
        return True
    return not areas_of([Mask("", points)])[0].is_empty


def _parse_ellipse(fields: dict[str, Any]) -> tuple[float, ...]:
    x, y, radius_x, radius_y = (parse_number(fields[key]) for key in _ELLIPSE_KEYS[:4])
    if min(radius_x, radius_y) <= 0:
        raise ValueError("an ellipse without an area")
    return x, y, radius_x, radius_y, parse_number(fields.get("rotation") or 0) % 360


def _parse_pixels(fields: dict[str, Any], label: str) -> Mask:
    height, width = map(int, fields["size"])
    if min(height, width) < 1 or height * width > _MOST_PIXELS:
        raise ValueError(f"a mask whose image does not have 1 to {_MOST_PIXELS:,} pixels")
    given = fields["counts"]
    counts = np.array(runs.decompress(given) if isinstance(given, str) else given, np.int64)
    if counts.ndim != 1 or (counts < 0).any() or counts.sum(dtype=float) != height * width:
        raise ValueError("a mask whose run lengths do not add up to its size")
    edges = runs.from_counts(counts)
    if not len(edges):
        raise ValueError("a mask without a pixel")
    return of_pixels(edges, (width, height), label)
