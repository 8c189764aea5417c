"""Votes on the area that masks cover, whichever forms they have."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.masks import outlines, runs
from aggregation_hub_plugins.masks.mask import DECIMALS, Mask, as_points, of_pixels, size_of_pixels

_FRINGE = 0.15
"""Up to this share of a label's area may lie outside its objects, along their edges."""


def covered(masks: Sequence[Mask], weights: FloatArray, needed: float) -> Mask | None:
    """Where the masks weigh at least `needed`: as pixels if any of them is, or as a polygon."""
    if size := size_of_pixels(masks):
        edges = runs.covered([mask.edges(size) for mask in masks], weights, needed)
        return of_pixels(edges, size, masks[0].label) if len(edges) else None
    return _polygon(outlines.covered([mask.area() for mask in masks], weights, needed), masks)


def left_over(answers: Sequence[Sequence[Mask]], needed: int, kept: Sequence[Mask]) -> list[Mask]:
    """What at least `needed` of the answers cover and no kept mask does, unless it is a fringe."""
    drawn = [mask for answer in answers for mask in answer]
    votes = np.ones(len(answers))
    if size := size_of_pixels(drawn):
        agreed = runs.covered([_pixels(answer, size) for answer in answers], votes, needed)
        rest = runs.covered([agreed, _pixels(kept, size)], np.array([1.0, -1.0]), 1)
        is_fringe = runs.pixel_count(rest) <= _FRINGE * runs.pixel_count(agreed)
        return [] if is_fringe else [of_pixels(rest, size, drawn[0].label)]
    area = outlines.covered(list(map(_area, answers)), votes, needed)
    pieces = shapely.get_parts(area.difference(_area(kept)))
    sizes = shapely.area(pieces)
    if sizes.sum() <= _FRINGE * area.area:
        return []
    polygons = (_polygon(piece, drawn) for piece in pieces[sizes > _FRINGE * sizes.max()])
    return [polygon for polygon in polygons if polygon]


def _pixels(masks: Sequence[Mask], size: tuple[float, ...]) -> IntArray:
    return runs.covered([mask.edges(size) for mask in masks], np.ones(len(masks)), 1)


def _area(masks: Sequence[Mask]) -> BaseGeometry:
    return shapely.union_all([mask.area() for mask in masks])


def _polygon(area: BaseGeometry, like: Sequence[Mask]) -> Mask | None:
    """An area as one polygon, in the first mask's units, with about as many corners as theirs."""
    if not area.area:
        return None
    first, most_corners = like[0], max(len(mask.corners()) for mask in like)
    corners = outlines.as_one_ring(outlines.rings(area, most_corners)) / first.scale()
    polygon = Mask(first.label, as_points(corners.round(DECIMALS)), image_size=first.image_size)
    return None if polygon.area().is_empty else polygon
