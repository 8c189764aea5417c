"""The kind `boxes`: labelled rectangles on an image."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.kinds.regions import RegionChoices, choices_to_json, parse_choices
from aggregation_hub.kinds.values import Values, overlap, parse_list, parse_name

_Point: TypeAlias = tuple[float, float]


class Box(NamedTuple):
    """A rectangle, turned clockwise by `rotation` degrees about its corner at (`x`, `y`).

    With an `image_size` (width, height), the four measures are percentages of the image.
    """

    x: float
    y: float
    width: float
    height: float
    label: str
    rotation: float = 0.0
    image_size: tuple[float, ...] = ()
    choices: RegionChoices = ()

    def corners(self) -> list[_Point]:
        """The four corners, in pixels: a turn distorts in percentages of an oblong image."""
        across, down = (side / 100 for side in self.image_size or (100, 100))
        x, y, width, height = (
            self.x * across,
            self.y * down,
            self.width * across,
            self.height * down,
        )
        cos, sin = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        offsets = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
        return [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in offsets]

    def iou(self, other: "Box") -> float:
        """The area that two boxes share, over the area that they cover together."""
        corners, other_corners = self.corners(), other.corners()
        area, other_area = _area(corners), _area(other_corners)
        if not area or not other_area:
            return float(corners == other_corners)
        shared = _area(_clip(corners, other_corners))
        return min(1.0, shared / (area + other_area - shared))


class Boxes(Values[tuple[Box, ...]]):
    """Sorted boxes per answer. Similarity is the F1 of same-label matches at an IoU of 0.5."""

    kind = "boxes"
    expects = 'a JSON list such as [{"x": 1, "y": 2, "width": 30, "height": 40, "label": "car"}]'
    can_be_empty = True

    @classmethod
    def parse(cls, text: str) -> tuple[Box, ...]:
        return tuple(sorted({_parse_box(region) for region in parse_list(text)}))

    @classmethod
    def to_json(cls, label: tuple[Box, ...]) -> list[dict[str, Any]]:
        return [
            {"x": box.x, "y": box.y, "width": box.width, "height": box.height, "label": box.label}
            | ({"rotation": box.rotation} if box.rotation else {})
            | ({"image_size": list(box.image_size)} if box.image_size else {})
            | choices_to_json(box.choices)
            for box in label
        ]

    @staticmethod
    def ious(boxes: Sequence[Box], others: Sequence[Box]) -> FloatArray:
        """`Box.iou` for each of `boxes` with each of `others`."""
        if any(box.rotation for box in (*boxes, *others)):
            scores = [box.iou(other) for box in boxes for other in others]
            return np.reshape(scores, (len(boxes), len(others)))
        one = np.reshape([box[:4] for box in boxes], (-1, 1, 4)).astype(float)
        two = np.reshape([box[:4] for box in others], (1, -1, 4)).astype(float)
        far = np.minimum(one[..., :2] + one[..., 2:], two[..., :2] + two[..., 2:])
        shared = (far - np.maximum(one[..., :2], two[..., :2])).clip(0).prod(axis=2)
        covered = one[..., 2:].prod(axis=2) + two[..., 2:].prod(axis=2) - shared
        same = (one == two).all(axis=2).astype(float)
        return np.asarray(np.divide(shared, covered, out=same, where=covered > 0))

    def compare(self, one: tuple[Box, ...], other: tuple[Box, ...]) -> float:
        # Only this kind needs scipy.optimize, which is slow to import.
        from scipy.optimize import linear_sum_assignment

        matches = self.ious(one, other) >= 0.5
        matches &= np.equal.outer(
            np.array([box.label for box in one], dtype=object),
            np.array([box.label for box in other], dtype=object),
        )
        matched = matches[linear_sum_assignment(matches, maximize=True)].sum()
        return overlap(float(matched), len(one), len(other))


def _parse_box(region: dict[str, Any]) -> Box:
    x, y, width, height = (float(region[key]) for key in ("x", "y", "width", "height"))
    rotation = float(region.get("rotation") or 0) % 360
    size = tuple(map(float, region.get("image_size", ())))
    if not all(map(math.isfinite, (x, y, width, height, rotation, *size))):
        raise ValueError("not finite")
    if width < 0 or height < 0 or len(size) not in (0, 2):
        raise ValueError("not a size")
    return Box(
        x, y, width, height, parse_name(region["label"]), rotation, size, parse_choices(region)
    )


def _edges(polygon: list[_Point]) -> list[tuple[_Point, _Point]]:
    return list(zip(polygon, polygon[1:] + polygon[:1], strict=True))


def _area(polygon: list[_Point]) -> float:
    return abs(sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in _edges(polygon))) / 2


def _clip(polygon: list[_Point], window: list[_Point]) -> list[_Point]:
    """The part of a convex polygon inside another (Sutherland and Hodgman, 1974)."""
    for (ax, ay), (bx, by) in _edges(window):
        inside: list[_Point] = []
        for (x, y), (next_x, next_y) in _edges(polygon):
            depth = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
            next_depth = (bx - ax) * (next_y - ay) - (by - ay) * (next_x - ax)
            if depth >= 0:
                inside.append((x, y))
            if depth * next_depth < 0:
                along = depth / (depth - next_depth)
                inside.append((x + along * (next_x - x), y + along * (next_y - y)))
        polygon = inside
    return polygon
