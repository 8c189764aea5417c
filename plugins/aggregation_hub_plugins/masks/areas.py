"""Votes on the area that masks cover, whichever forms they have."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.masks import ellipses, outlines, runs
from aggregation_hub_plugins.masks.mask import (
    DECIMALS,
    Mask,
    areas_of,
    as_points,
    has_area,
    of_pixels,
    size_of_pixels,
)

_FRINGE = 0.15
"""Up to this share of a label's area may lie outside its objects, along their edges."""
_GROUPS_AT_ONCE = 64
"""The cells of this many groups' votes are held at one time."""


def covered(
    groups: Sequence[Sequence[Mask]], weights: Sequence[FloatArray], needed: float
) -> list[Mask | None]:
    """Where each group's masks weigh at least `needed`: as pixels if any is, or as a polygon."""
    found: dict[int, Mask | None] = {}
    for index, masks in enumerate(groups):
        if size := size_of_pixels(masks):
            edges = runs.covered([mask.edges(size) for mask in masks], weights[index], needed)
            found[index] = of_pixels(edges, size, masks[0].label) if len(edges) else None
    rest = [index for index in range(len(groups)) if index not in found]
    for start in range(0, len(rest), _GROUPS_AT_ONCE):
        batch = rest[start : start + _GROUPS_AT_ONCE]
        drawn = [groups[index] for index in batch]
        areas = outlines.covered(
            areas_of(list(chain.from_iterable(drawn))),
            np.cumsum([0, *map(len, drawn)]),
            np.concatenate([weights[index] for index in batch]),
            needed,
        )
        found.update(zip(batch, _polygons(areas, drawn), strict=True))
    return [found[index] for index in range(len(groups))]


def left_over(answers: Sequence[Sequence[Mask]], needed: int, kept: Sequence[Mask]) -> list[Mask]:
    """What at least `needed` of the answers cover and no kept mask does, unless it is a fringe."""
    drawn = [mask for answer in answers for mask in answer]
    votes = np.ones(len(answers))
    if size := size_of_pixels(drawn):
        agreed = runs.covered([_pixels(answer, size) for answer in answers], votes, needed)
        rest = runs.covered([agreed, _pixels(kept, size)], np.array([1.0, -1.0]), 1)
        is_fringe = runs.pixel_count(rest) <= _FRINGE * runs.pixel_count(agreed)
        return [] if is_fringe else [of_pixels(rest, size, drawn[0].label)]
    areas = np.array([*map(_area, answers)])
    (area,) = outlines.covered(areas, np.array([0, len(areas)]), votes, needed)
    pieces = shapely.get_parts(area.difference(_area(kept)))
    sizes = shapely.area(pieces)
    if sizes.sum() <= _FRINGE * area.area:
        return []
    pieces = pieces[sizes > _FRINGE * sizes.max()]
    return [polygon for polygon in _polygons(pieces, [drawn] * len(pieces)) if polygon]


def _pixels(masks: Sequence[Mask], size: tuple[float, ...]) -> IntArray:
    return runs.covered([mask.edges(size) for mask in masks], np.ones(len(masks)), 1)


def _area(masks: Sequence[Mask]) -> BaseGeometry:
    return shapely.union_all(areas_of(masks))


def _polygons(areas: outlines.Areas, groups: Sequence[Sequence[Mask]]) -> Iterator[Mask | None]:
    """Each area as one polygon, in the units of its group and with about as many corners."""
    most_corners = [max(len(mask.points) or ellipses.CORNERS for mask in each) for each in groups]
    for rings, (first, *_) in zip(
        outlines.rings(areas, np.array(most_corners)), groups, strict=True
    ):
        if not rings:
            yield None
            continue
        points = as_points((outlines.as_one_ring(rings) / first.scale()).round(DECIMALS))
        yield Mask(first.label, points, image_size=first.image_size) if has_area(points) else None
