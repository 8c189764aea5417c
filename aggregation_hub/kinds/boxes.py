"""The kind `boxes`: labelled rectangles on an image."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.kinds.regions import RegionChoices, choices_to_json, parse_choices
from aggregation_hub.model.values import Values

_Point: TypeAlias = tuple[float, float]
_PAIRS_AT_ONCE = 1 << 18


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

    @classmethod
    def classes(cls, label: tuple[Box, ...]) -> list[str]:
        return [box.label for box in label]

    @classmethod
    def describe(cls, label: tuple[Box, ...], text: str | None = None) -> str:
        counts = Counter(cls.classes(label))
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))

    @staticmethod
    def ious(boxes: Sequence[Box], others: Sequence[Box]) -> FloatArray:
        """`Box.iou` for each of `boxes` with each of `others`."""
        if any(box.rotation for box in (*boxes, *others)):
            one, two = np.indices((len(boxes), len(others)))
            return _turned_ious(boxes, others, one.ravel(), two.ravel()).reshape(one.shape)
        return _upright_ious(_measures(boxes)[:, None], _measures(others)[None])

    def compare(self, one: tuple[Box, ...], other: tuple[Box, ...]) -> float:
        return float(_f1s([one], [other])[0])

    def similarity(self, other: Self) -> FloatArray:
        width = len(other.labels)
        pairs, pair_of_row = np.unique(self.codes * width + other.codes, return_inverse=True)
        ones = [self.labels[code] for code in (pairs // width).tolist()]
        others = [other.labels[code] for code in (pairs % width).tolist()]
        work = np.cumsum([len(one) * len(two) for one, two in zip(ones, others, strict=True)])
        cuts = np.flatnonzero(np.diff(work // _PAIRS_AT_ONCE)) + 1
        batches = pairwise([0, *cuts.tolist(), len(pairs)])
        scores = [_f1s(ones[start:stop], others[start:stop]) for start, stop in batches]
        return np.concatenate(scores)[pair_of_row]


def _f1s(answers: Sequence[tuple[Box, ...]], others: Sequence[tuple[Box, ...]]) -> FloatArray:
    """For each answer, the F1 of the largest one-to-one matching with the other answer's boxes."""
    # Only this kind needs scipy's graphs, which are slow to import.
    from scipy.sparse import csgraph, csr_array

    left, right = (list(chain.from_iterable(side)) for side in (answers, others))
    sizes, other_sizes = (np.array([*map(len, side)], np.int64) for side in (answers, others))
    answer_of = np.repeat(np.arange(len(sizes)), sizes)
    counts = other_sizes[answer_of]
    one = np.repeat(np.arange(len(left)), counts)
    two = np.arange(len(one)) + (np.cumsum(other_sizes)[answer_of] - np.cumsum(counts))[one]
    names, other_names = (np.array([box.label for box in side], object) for side in (left, right))
    alike = names[one] == other_names[two]
    one, two = one[alike], two[alike]
    if any(box.rotation for box in (*left, *right)):
        ious = _turned_ious(left, right, one, two)
    else:
        ious = _upright_ious(_measures(left)[one], _measures(right)[two])
    near = ious >= 0.5
    graph = csr_array((near[near], (one[near], two[near])), shape=(len(left), len(right)))
    matched = csgraph.maximum_bipartite_matching(graph, perm_type="column") >= 0
    shared, total = np.bincount(answer_of, matched, len(sizes)), sizes + other_sizes
    return np.where(total > 0, 2 * shared / total.clip(1), 1.0)


def _measures(boxes: Sequence[Box]) -> FloatArray:
    return np.fromiter(chain.from_iterable(box[:4] for box in boxes), float).reshape(-1, 4)


def _upright_ious(one: FloatArray, two: FloatArray) -> FloatArray:
    """The last axis holds x, y, width and height. Boxes without an area match only themselves."""
    far = np.minimum(one[..., :2] + one[..., 2:], two[..., :2] + two[..., 2:])
    sides = np.maximum(far - np.maximum(one[..., :2], two[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    covered = one[..., 2] * one[..., 3] + two[..., 2] * two[..., 3] - shared
    same = (one == two).all(axis=-1).astype(float)
    return np.asarray(np.divide(shared, covered, out=same, where=covered > 0))


def _parse_box(region: dict[str, Any]) -> Box:
    x, y, width, height = (float(region[key]) for key in ("x", "y", "width", "height"))
    rotation = float(region.get("rotation") or 0) % 360
    size = tuple(map(float, region.get("image_size", ())))
    if not all(abs(number) < 1e15 for number in (x, y, width, height, rotation, *size)):
        raise ValueError("not a coordinate")
    if width < 0 or height < 0 or len(size) not in (0, 2) or min(size, default=1) < 1:
        raise ValueError("not a size")
    return Box(
        x, y, width, height, parse_name(region["label"]), rotation, size, parse_choices(region)
    )


def _turned_ious(
    boxes: Sequence[Box], others: Sequence[Box], one: IntArray, two: IntArray
) -> FloatArray:
    """The IoU of each `boxes[one]` with `others[two]`. Only those whose hulls meet are clipped."""
    ours, theirs = (np.reshape([*map(Box.corners, side)], (-1, 4, 2)) for side in (boxes, others))
    meet = ours.min(axis=1)[one] <= theirs.max(axis=1)[two]
    meet &= theirs.min(axis=1)[two] <= ours.max(axis=1)[one]
    scores = np.zeros(len(one))
    for pair in np.flatnonzero(meet.all(axis=1)).tolist():
        scores[pair] = boxes[one[pair]].iou(others[two[pair]])
    return scores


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
