"""How masks are compared, fused, drawn and simulated."""

from collections.abc import Sequence
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.random import Generator

from aggregation_hub import TIE_TOLERANCE, BoolArray, FloatArray, IntArray
from aggregation_hub.provisional import Outline, batches, first_object, region_note
from aggregation_hub_plugins.masks import areas, ellipses, outlines, overlap, runs
from aggregation_hub_plugins.masks.mask import (
    DECIMALS,
    Mask,
    areas_of,
    as_points,
    corners_of,
    image_sizes,
    mask_to_json,
    of_pixels,
    parse_mask,
    sets_of,
    size_of_pixels,
)
from aggregation_hub_plugins.masks.tracing import trace
from aggregation_hub_plugins.regions.simulation import SimulatedRegions

_DRAWN_CORNERS = 80
_EDGES_PER_COST, _SIDES_PER_COST = 1_000, 100
"""So many edges of runs, or pairs of sides, take as long as two boxes take to be matched."""
_FEW_CORNERS = 200
"""A polygon with no more is quick to compare, however it winds."""
_NUMBERS_AT_ONCE = 1 << 20
"""Masks are unpacked in batches of about this many coordinates or edges of runs."""


class Masks(SimulatedRegions[Mask]):
    """Sorted masks per answer. Similarity is the F1 of same-label matches at an IoU of 0.5."""

    kind = "masks"
    needs_all_labels = False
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
        rings = _drawn_rings(label)
        return [
            Outline(
                tuple(map(as_points, rings[index])), mask.label, region_note(mask), mask.image_size
            )
            for index, mask in enumerate(label)
        ]

    def bounds(self, regions: Sequence[Mask]) -> FloatArray:
        bounds = np.empty((len(regions), 4))
        for batch in batches(_sizes(regions), _NUMBERS_AT_ONCE):
            bounds[batch] = _bounds(regions[batch])
        return bounds

    def overlap(self, one: Mask, other: Mask) -> float:
        return float(self.overlaps([one, other], np.array([0]), np.array([1]))[0])

    def overlaps(self, regions: Sequence[Mask], ones: IntArray, others: IntArray) -> FloatArray:
        """Two outlines are compared as areas, and any other two masks pixel by pixel."""
        is_pixels, overlaps = _is_pixels(regions), np.zeros(len(ones))
        sets_in_pair = is_pixels[ones].astype(int) + is_pixels[others]
        costs = _sizes(regions)[[ones, others]].sum(axis=0)
        for count, measure in enumerate((_outline_ious, _mixed_ious, _pixel_ious)):
            of_form = np.flatnonzero(sets_in_pair == count)
            for batch in batches(costs[of_form], _NUMBERS_AT_ONCE):
                pairs = of_form[batch]
                used, places = np.unique([ones[pairs], others[pairs]], return_inverse=True)
                masks = [regions[position] for position in used.tolist()]
                overlaps[pairs] = measure(masks, *places.reshape(2, -1))
        return overlaps

    def overlap_costs(self, regions: Sequence[Mask]) -> FloatArray:
        return np.array([*map(_overlap_cost, regions)])

    def fuse(self, regions: Sequence[Mask], weights: FloatArray) -> Mask:
        return self.fuse_groups([regions], weights)[0]

    def fuse_groups(
        self, groups: Sequence[Sequence[Mask]], weights: FloatArray | None
    ) -> list[Mask]:
        """The area that has half of the weight, or for ellipses their robust mean."""
        offsets = np.cumsum([0, *map(len, groups)])
        weights = np.ones(offsets[-1]) if weights is None else weights
        fused, shares = [group[0] for group in groups], {}
        for index, group in enumerate(groups):
            own = weights[offsets[index] : offsets[index + 1]]
            if all(mask[1:5] == group[0][1:5] for mask in group):
                continue
            if all(mask.ellipse for mask in group):
                fused[index] = _middle_ellipse(group, own)
            else:
                # The weights are precisions, and a vote is a median, which takes their roots.
                shares[index] = np.sqrt(own) / np.sqrt(own).sum()
        voted = [groups[index] for index in shares]
        winners = areas.covered(voted, list(shares.values()), 0.5 - TIE_TOLERANCE)
        for index, mask in zip(shares, winners, strict=True):
            fused[index] = mask or fused[index]
        return fused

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


def _is_pixels(masks: Sequence[Mask]) -> BoolArray:
    return np.array([bool(mask.pixels) for mask in masks], dtype=bool)


def _sizes(masks: Sequence[Mask]) -> IntArray:
    return np.array([mask.size() for mask in masks], dtype=np.int64)


def _overlap_cost(mask: Mask) -> float:
    """Each side of an outline meets those of another that lie above, below or beside it."""
    if mask.pixels:
        return max(mask.size() / _EDGES_PER_COST, 1)
    layers: Any = 2
    if len(mask.points) > _FEW_CORNERS:
        corners, owners = corners_of([mask])
        upright_and_turned = corners, corners[:, ::-1]
        layers = max(runs.travel(each, owners) / np.ptp(each[:, 0]) for each in upright_and_turned)
    return float(max(mask.size() * layers / _SIDES_PER_COST, 1))


def _bounds(masks: Sequence[Mask]) -> FloatArray:
    bounds, is_pixels = np.empty((len(masks), 4)), _is_pixels(masks)
    if pixels := list(compress(masks, is_pixels)):
        bounds[is_pixels] = sets_of(pixels).bounds(image_sizes(pixels)[:, 1])
    if outlined := list(compress(masks, ~is_pixels)):
        corners, owners = corners_of(outlined)
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        extremes = [each.reduceat(corners, starts) for each in (np.minimum, np.maximum)]
        bounds[~is_pixels] = np.hstack(extremes)
    return bounds


def _outline_ious(masks: Sequence[Mask], ones: IntArray, others: IntArray) -> FloatArray:
    return overlap.ious(areas_of(masks), ones, others)


def _pixel_ious(masks: Sequence[Mask], ones: IntArray, others: IntArray) -> FloatArray:
    sizes = image_sizes(masks)
    on_one_image = (sizes[ones] == sizes[others]).all(axis=1)
    return np.asarray(sets_of(masks).ious(ones, others) * on_one_image)


def _mixed_ious(masks: Sequence[Mask], ones: IntArray, others: IntArray) -> FloatArray:
    """Each outline is turned into pixels, on the image of the mask that it is compared with."""

    @cache
    def painted(position: int, size: tuple[float, ...]) -> Mask:
        return of_pixels(masks[position].edges(size), size, masks[position].label)

    def iou(one: int, other: int) -> float:
        size = size_of_pixels([masks[one], masks[other]])
        pair = sets_of([painted(one, size), painted(other, size)])
        return float(pair.ious(np.array([0]), np.array([1]))[0])

    return np.array([*map(iou, ones.tolist(), others.tolist())])


def _middle_ellipse(masks: Sequence[Mask], weights: FloatArray) -> Mask:
    in_pixels = np.array([mask.ellipse * mask.ellipse_scale() for mask in masks])
    fused = ellipses.middle(in_pixels, weights) / masks[0].ellipse_scale()
    return masks[0]._replace(ellipse=tuple(fused.round(DECIMALS).tolist()))


def _drawn_rings(masks: Sequence[Mask]) -> dict[int, list[FloatArray]]:
    """By each mask's position. A polygon is as it was drawn, unless it is too fine for a page."""
    rings: dict[int, list[FloatArray]] = {}
    if pixels := {index: mask for index, mask in enumerate(masks) if mask.pixels}:
        listed = list(pixels.values())
        rings.update(zip(pixels, trace(sets_of(listed), image_sizes(listed)), strict=True))
    if fine := {
        index: mask for index, mask in enumerate(masks) if len(mask.points) > _DRAWN_CORNERS
    }:
        simpler = outlines.rings(areas_of(list(fine.values())), np.full(len(fine), _DRAWN_CORNERS))
        rings.update(zip(fine, simpler, strict=True))
    return {
        index: rings[index] if index in rings else [mask.corners()]
        for index, mask in enumerate(masks)
    }
