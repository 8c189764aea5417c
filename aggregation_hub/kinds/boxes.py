"""The kind `boxes`: labelled rectangles on an image."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.kinds.attributes import Attribute, RegionChoices, region_note
from aggregation_hub.kinds.medians import robust_mean, weighted_median
from aggregation_hub.kinds.parsing import parse_image_size, parse_number
from aggregation_hub.kinds.rectangles import middle_rectangles, rectangle_corners, rectangle_ious
from aggregation_hub.kinds.regions import Regions, first_object
from aggregation_hub.kinds.simulation import pick, slip
from aggregation_hub.model.figures import Outline

_NO_SCALING = (100, 100)
"""The size of an image on which a percentage is a pixel."""
_FIRST_FOUR = itemgetter(0, 1, 2, 3)
_IMAGE_SIZE = attrgetter("image_size")
_DECIMALS = 9
"""A fused box is rounded to this many, which hides the noise of turning it there and back."""
_SIMULATED_CLASSES = ("a", "b", "c")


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
    attributes: tuple[Attribute, ...] = ()

    def corners(self) -> list[tuple[float, float]]:
        """The four corners, in pixels: a turn distorts in percentages of an oblong image."""
        return [(x, y) for x, y in rectangle_corners(_in_pixels([self]))[0].tolist()]

    def iou(self, other: "Box") -> float:
        """The area that two boxes share, over the area that they cover together."""
        return float(rectangle_ious(_in_pixels([self]), _in_pixels([other]))[0])


class Boxes(Regions[Box]):
    """Sorted boxes per answer. Similarity is the F1 of same-label matches at an IoU of 0.5."""

    kind = "boxes"
    needs_all_labels = False
    expects = 'a JSON list such as [{"x": 1, "y": 2, "width": 30, "height": 40, "label": "car"}]'

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        fields = first_object(plain)
        return "width" in fields and "start" not in fields

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Box:
        x, y, width, height = (parse_number(fields[key]) for key in ("x", "y", "width", "height"))
        rotation = parse_number(fields.get("rotation") or 0) % 360
        if width < 0 or height < 0:
            raise ValueError("a box whose sides are not lengths")
        return Box(x, y, width, height, label, rotation, parse_image_size(fields))

    @classmethod
    def region_to_json(cls, region: Box) -> dict[str, Any]:
        x, y, width, height, label = region[:5]
        return (
            {"x": x, "y": y, "width": width, "height": height, "label": label}
            | ({"rotation": region.rotation} if region.rotation else {})
            | ({"image_size": list(region.image_size)} if region.image_size else {})
        )

    @classmethod
    def draw(cls, label: tuple[Box, ...], reference: tuple[Box, ...]) -> list[Outline]:
        corners = rectangle_corners(_in_pixels(label)).tolist()
        return [
            Outline((tuple(map(tuple, ring)),), box.label, region_note(box), box.image_size)
            for box, ring in zip(label, corners, strict=True)
        ]

    @staticmethod
    def ious(boxes: Sequence[Box], others: Sequence[Box]) -> FloatArray:
        """`Box.iou` for each of `boxes` with each of `others`."""
        rows, columns = np.indices((len(boxes), len(others)))
        ious = _ious([*boxes, *others], rows.ravel(), len(boxes) + columns.ravel())
        return ious.reshape(rows.shape)

    def overlap(self, one: Box, other: Box) -> float:
        return float(self.ious([one], [other])[0, 0])

    def bounds(self, regions: Sequence[Box]) -> FloatArray:
        corners = rectangle_corners(_in_pixels(regions))
        return np.hstack([corners.min(axis=1), corners.max(axis=1)])

    def overlaps(self, regions: Sequence[Box], ones: IntArray, others: IntArray) -> FloatArray:
        return _ious(regions, ones, others)

    def fuse(self, regions: Sequence[Box], weights: FloatArray) -> Box:
        return self.fuse_groups([regions], weights)[0]

    def fuse_groups(self, groups: Sequence[Sequence[Box]], weights: FloatArray | None) -> list[Box]:
        """Each edge is the median of the group's in a vote, and otherwise their robust mean."""
        if not groups:
            return []
        group_of = np.repeat(np.arange(len(groups)), [*map(len, groups)])
        if weights is None:
            middle = partial(weighted_median, group_of, weights=np.ones(len(group_of)))
        else:
            middle = partial(robust_mean, group_of, weights=weights)
        boxes = list(chain.from_iterable(groups))
        scales = _pixels_per_unit([group[0] for group in groups])
        in_pixels = np.column_stack([_measures(boxes) * scales[group_of], _rotations(boxes)])
        fused = middle_rectangles(in_pixels, group_of, middle)
        fused[:, :4] /= scales
        rows = (fused.round(_DECIMALS) + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.
        return [_fused_box(group, row) for group, row in zip(groups, rows, strict=True)]

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[tuple[Box, ...]]:
        return [
            tuple(sorted(_simulate_box(random) for _ in range(random.integers(5)))) for _ in items
        ]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[tuple[Box, ...]], accuracies: Sequence[float], random: Generator
    ) -> list[tuple[Box, ...]]:
        return [
            _simulate_answer(truth, accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]


def _ious(boxes: Sequence[Box], ones: IntArray, others: IntArray) -> FloatArray:
    """The IoU of `boxes[ones]` with `boxes[others]`."""
    rectangles = _in_pixels(boxes)
    return rectangle_ious(rectangles[ones], rectangles[others])


def _in_pixels(boxes: Sequence[Box]) -> FloatArray:
    """A row of x, y, width, height and rotation for each box."""
    return np.column_stack([_measures(boxes) * _pixels_per_unit(boxes), _rotations(boxes)])


def _fused_box(group: Sequence[Box], rectangle: list[float]) -> Box:
    """The fused rectangle as a box. Boxes that all lie alike keep their measures to the digit."""
    first = group[0]
    if all(box[:4] == first[:4] and box.rotation == first.rotation for box in group):
        return first
    x, y, width, height, turn = rectangle
    return Box(x, y, max(width, 0.0), max(height, 0.0), first.label, turn % 360, first.image_size)


def _measures(boxes: Sequence[Box]) -> FloatArray:
    """A row of x, y, width and height for each box."""
    return np.fromiter(chain.from_iterable(map(_FIRST_FOUR, boxes)), float).reshape(-1, 4)


def _rotations(boxes: Sequence[Box]) -> FloatArray:
    return np.array([box.rotation for box in boxes], dtype=float)


def _pixels_per_unit(boxes: Sequence[Box]) -> FloatArray:
    """For each box, the factors that turn its x, y, width and height into pixels."""
    if not any(map(_IMAGE_SIZE, boxes)):
        return np.ones((len(boxes), 4))
    sizes = np.fromiter(
        chain.from_iterable([box.image_size or _NO_SCALING for box in boxes]), float
    )
    return np.tile(sizes.reshape(-1, 2) / 100, 2)


def _simulate_box(random: Generator) -> Box:
    """A box with sides of 30 to 120 pixels, whose corner is anywhere in 600 by 400."""
    x, y, width, height = random.uniform([0, 0, 30, 30], [600, 400, 120, 120]).round(1).tolist()
    return Box(x, y, width, height, pick(_SIMULATED_CLASSES, random))


def _simulate_answer(truth: tuple[Box, ...], accuracy: float, random: Generator) -> tuple[Box, ...]:
    """A worker misses boxes and draws loosely. Half as often, they mislabel one or invent one."""
    care = (1 + accuracy) / 2
    boxes = [_simulate_box(random)] if random.random() > care else []
    for box in truth:
        if random.random() < accuracy:
            sizes = (box.width, box.height, box.width, box.height)
            errors = random.normal(0, 0.3 * (1 - accuracy), 4) * sizes
            x, y, width, height = np.abs(errors + box[:4]).round(1).tolist()
            boxes.append(
                Box(x, y, width, height, slip(box.label, _SIMULATED_CLASSES, care, random))
            )
    return tuple(sorted(boxes))
