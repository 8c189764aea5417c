"""How masks are compared, fused, drawn and simulated."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from aggregation_hub import TIE_TOLERANCE, FloatArray, IntArray
from aggregation_hub.provisional import Outline, first_object, region_note
from aggregation_hub_plugins.masks import areas, ellipses, outlines, runs
from aggregation_hub_plugins.masks.mask import (
    DECIMALS,
    Mask,
    as_points,
    mask_to_json,
    parse_mask,
    size_of_pixels,
)
from aggregation_hub_plugins.regions.simulation import SimulatedRegions

_DRAWN_CORNERS = 80


class Masks(SimulatedRegions[Mask]):
    """Sorted masks per answer. Similarity is the F1 of same-label matches at an IoU of 0.5."""

    kind = "masks"
    expects = (
        'a JSON list such as [{"label": "car", "points": [[0, 0], [9, 0], [9, 9]]}], '
        'or with "rle" or "ellipse" in place of "points"'
    )

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return not {"points", "rle", "ellipse"}.isdisjoint(first_object(plain))

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Mask:
        return parse_mask(fields, label)

    @classmethod
    def region_to_json(cls, region: Mask) -> dict[str, Any]:
        return mask_to_json(region)

    @classmethod
    def draw(cls, label: tuple[Mask, ...], reference: tuple[Mask, ...]) -> list[Outline]:
        return [
            Outline(_drawn_rings(mask), mask.label, region_note(mask), mask.image_size)
            for mask in label
        ]

    def bounds(self, regions: Sequence[Mask]) -> FloatArray:
        return np.array([_bounds(mask) for mask in regions], dtype=float)

    def overlap(self, one: Mask, other: Mask) -> float:
        return float(self.overlaps([one, other], np.array([0]), np.array([1]))[0])

    def overlaps(self, regions: Sequence[Mask], ones: IntArray, others: IntArray) -> FloatArray:
        @cache
        def area(position: int) -> BaseGeometry:
            return regions[position].area()

        def iou(one: int, other: int) -> float:
            if size := size_of_pixels([regions[one], regions[other]]):
                return runs.iou(regions[one].edges(size), regions[other].edges(size))
            return outlines.iou(area(one), area(other))

        return np.array([*map(iou, ones.tolist(), others.tolist())], dtype=float)

    def fuse(self, regions: Sequence[Mask], weights: FloatArray) -> Mask:
        """The area that has half of the weight, or for ellipses their robust mean."""
        first = regions[0]
        if all(mask[1:5] == first[1:5] for mask in regions):
            return first
        if all(mask.ellipse for mask in regions):
            in_pixels = np.array([mask.ellipse * mask.ellipse_scale() for mask in regions])
            fused = ellipses.middle(in_pixels, weights) / first.ellipse_scale()
            return first._replace(ellipse=tuple(fused.round(DECIMALS).tolist()))
        # The weights are precisions, and a vote is a median, which takes their square roots.
        votes = np.sqrt(weights)
        return areas.covered(regions, votes / votes.sum(), 0.5 - TIE_TOLERANCE) or first

    @classmethod
    def simulate_region(cls, place: int, label: str, random: Generator) -> Mask:
        centre = 100 + 200 * np.array(divmod(place, 3))
        angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
        spokes = random.uniform(40, 70, (8, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        return Mask(label, as_points((centre + spokes).round(1)))

    @classmethod
    def misplace(cls, region: Mask, error: float, random: Generator) -> Mask:
        corners = region.corners()
        spread = error * np.ptp(corners, axis=0)
        shifts = random.normal(0, spread) + random.normal(0, spread / 2, corners.shape)
        return region._replace(points=as_points((corners + shifts).round(1)))


def _drawn_rings(mask: Mask) -> tuple[tuple[tuple[float, float], ...], ...]:
    """A polygon as the worker drew it, unless it has too many corners for a page."""
    if 0 < len(mask.points) <= _DRAWN_CORNERS:
        return (as_points(mask.corners()),)
    return tuple(map(as_points, outlines.rings(mask.area(), _DRAWN_CORNERS)))


def _bounds(mask: Mask) -> Sequence[float]:
    if mask.pixels:
        return runs.bounds(mask.edges(mask.image_size), int(mask.image_size[1]))
    corners = mask.corners()
    return [*corners.min(axis=0), *corners.max(axis=0)]
