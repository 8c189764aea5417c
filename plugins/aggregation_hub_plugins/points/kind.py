"""How points are read, compared, fused, drawn and simulated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray
from aggregation_hub.provisional import (
    Attribute,
    Dot,
    RegionChoices,
    first_object,
    parse_image_size,
    parse_number,
    region_note,
    weighted_median,
)
from aggregation_hub_plugins.regions.simulation import SimulatedRegions

REACH = 2
"""In radii. Two clicks that are each within a radius of one place can be this far apart."""
_RADIUS_PER_DIAGONAL = 0.015
"""Unless it is given, the radius is this share of the picture: 12 pixels on 640 by 480."""
_TAIL_START = 1.0
"""A click that is this many radii from the others counts half."""
_STEPS = 10
"""From the median, a mean with heavy tails has settled after this many."""
_DECIMALS = 6
_NO_SCALING = (100, 100)
"""The size of an image on which a percentage is a pixel."""
_SIMULATED_SIZE = 30
"""In pixels, the size of the thing that a simulated worker aims at."""


class Point(NamedTuple):
    """A place in pixels or, with an `image_size` (width, height), in percentages of the image."""

    x: float
    y: float
    label: str
    image_size: tuple[float, ...] = ()
    choices: RegionChoices = ()
    attributes: tuple[Attribute, ...] = ()


@dataclass(frozen=True, eq=False)
class Points(SimulatedRegions[Point]):
    """Sorted points per answer. Similarity is the F1 of same-label matches within the radius."""

    given_radius: float | None = None
    """In pixels, if a method has one."""
    landmarks: frozenset[str] = frozenset()
    """The labels that name one place on each item. Their points match at any distance."""

    kind = "points"
    needs_all_labels = False
    expects = 'a JSON list such as [{"x": 10, "y": 20, "label": "nose"}]'

    @cached_property
    def radius(self) -> float:
        """How far apart two points may be to count as the same."""
        if self.given_radius:
            return self.given_radius
        far_corner = np.abs(in_pixels(list(chain(*self.yardstick)))).max(axis=0, initial=0)
        return _RADIUS_PER_DIAGONAL * float(np.hypot(*far_corner)) or 1.0

    @classmethod
    def pick_yardstick(cls, labels: Sequence[tuple[Point, ...]]) -> list[tuple[Point, ...]]:
        """The label that reaches farthest across, and the one that reaches farthest down."""
        label_of_point = np.repeat(np.arange(len(labels)), [*map(len, labels)] or 0)
        reach = np.abs(in_pixels(list(chain.from_iterable(labels))))
        farthest = (label_of_point[each == each.max(initial=0)].tolist() for each in reach.T)
        return [min(labels[index] for index in tied) for tied in farthest if tied]

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        fields = first_object(plain)
        return "x" in fields and "y" in fields and "width" not in fields

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Point:
        x, y = parse_number(fields["x"]), parse_number(fields["y"])
        return Point(x, y, label, parse_image_size(fields))

    @classmethod
    def region_to_json(cls, region: Point) -> dict[str, Any]:
        size = {"image_size": list(region.image_size)} if region.image_size else {}
        return {"x": region.x, "y": region.y, **size}

    @classmethod
    def draw(cls, label: tuple[Point, ...], reference: tuple[Point, ...]) -> list[Dot]:
        return [
            Dot(x, y, point.label, region_note(point), point.image_size)
            for point, (x, y) in zip(label, in_pixels(label).tolist(), strict=True)
        ]

    def bounds(self, regions: Sequence[Point]) -> FloatArray:
        centres, margin = in_pixels(regions), REACH * self.radius / 2
        bounds = np.hstack([centres - margin, centres + margin])
        # Each landmark gets a place of its own above the picture, where only its namesakes are.
        above = bounds[:, 1].min() - 1
        place_of = {name: place for place, name in enumerate(sorted(self.landmarks))}
        for row, point in enumerate(regions):
            if point.label in place_of:
                bounds[row] = (place_of[point.label], above) * 2
        return bounds

    def overlap(self, one: Point, other: Point) -> float:
        return float(self.overlaps([one, other], np.array([0]), np.array([1]))[0])

    def overlaps(self, regions: Sequence[Point], ones: IntArray, others: IntArray) -> FloatArray:
        """It falls from 1 to 0.5 at the radius, and to 0.2 at the reach, past which it is 0."""
        centres = in_pixels(regions)
        in_radii = np.hypot(*(centres[ones] - centres[others]).T) / self.radius
        is_landmark = np.array([point.label in self.landmarks for point in regions])
        in_reach = (in_radii <= REACH) | (is_landmark[ones] & is_landmark[others])
        return np.asarray(in_reach / (1 + in_radii**2))

    def fuse(self, regions: Sequence[Point], weights: FloatArray) -> Point:
        return self.fuse_groups([regions], weights)[0]

    def fuse_groups(
        self, groups: Sequence[Sequence[Point]], weights: FloatArray | None
    ) -> list[Point]:
        """In a vote, each coordinate is the group's median. Otherwise a far click counts less."""
        if not groups:
            return []
        group_of = np.repeat(np.arange(len(groups)), [*map(len, groups)])
        clicks = in_pixels(list(chain.from_iterable(groups))).T
        votes = np.ones(len(group_of)) if weights is None else np.sqrt(weights)
        middle = np.array([weighted_median(group_of, each, votes) for each in clicks])
        if weights is not None:
            middle = _heavy_tailed_mean(group_of, clicks, weights, middle, self.radius)
        firsts = [group[0] for group in groups]
        fused = (middle.T / _pixels_per_unit(firsts)).round(_DECIMALS).tolist()
        return [first._replace(x=x, y=y) for first, (x, y) in zip(firsts, fused, strict=True)]

    @classmethod
    def simulate_region(cls, place: int, label: str, random: Generator) -> Point:
        x, y = (100 * np.array(divmod(place, 4)) + random.uniform(30, 70, 2)).round(1).tolist()
        return Point(x, y, label)

    @classmethod
    def misplace(cls, region: Point, error: float, random: Generator) -> Point:
        x, y = random.normal(region[:2], error * _SIMULATED_SIZE).round(1).tolist()
        return region._replace(x=x, y=y)


def in_pixels(points: Sequence[Point]) -> FloatArray:
    """A row of x and y for each point."""
    return np.reshape([point[:2] for point in points], (-1, 2)) * _pixels_per_unit(points)


def _heavy_tailed_mean(
    groups: IntArray, clicks: FloatArray, weights: FloatArray, start: FloatArray, radius: float
) -> FloatArray:
    """Each group's centre, by EM, if the errors follow Student's t. x and y are the two rows."""
    centres = start
    for _ in range(_STEPS):
        in_radii = np.hypot(*(clicks - centres[:, groups])) / radius
        trust = weights / (1 + (in_radii / _TAIL_START) ** 2)
        sums = np.array([np.bincount(groups, trust * each) for each in clicks])
        centres = sums / np.bincount(groups, trust)
    return centres


def _pixels_per_unit(points: Sequence[Point]) -> FloatArray:
    sizes = np.array([point.image_size or _NO_SCALING for point in points], dtype=float)
    return np.asarray(sizes.reshape(-1, 2) / 100)
