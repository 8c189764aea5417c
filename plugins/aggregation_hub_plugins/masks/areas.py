"""Votes on the area that masks cover, whichever forms they have."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aggregation_hub import FloatArray, InputError, IntArray, quoted
from aggregation_hub.provisional import batches
from aggregation_hub_plugins.masks import outlines, runs
from aggregation_hub_plugins.masks.mask import (
    DECIMALS,
    Mask,
    areas_of,
    as_points,
    corners_of,
    has_area,
    image_sizes,
    of_pixels,
    sets_of,
    size_of_pixels,
)
from aggregation_hub_plugins.masks.tangles import cross_more_than
from aggregation_hub_plugins.masks.tracing import trace

_FRINGE = 0.15
"""Up to this share of a label's area may lie outside its objects, along their edges."""
_CLEAR_FRINGE = _FRINGE / 2
"""If a sketch shows less than this share, the exact areas are not worked out, which is slow."""
_SKETCHED_COLUMNS = 32
"""In a sketch, a mask of the usual width has this many columns."""
_SKETCH_SIDE = 1 << 20
"""A sketch has this many rows, which cost nothing, and at most as many columns."""
_MOST_CROSSINGS = 250_000
"""Of the outlines in one vote, as when 250 workers outline one object. It makes as many cells."""
_CORNERS_AT_ONCE = 1 << 14
"""Votes are held in batches of about this many corners, each counted once for each worker."""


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
    costs = [len(groups[index]) * _corner_count(groups[index]) for index in rest]
    for positions in batches(np.array(costs, np.int64), _CORNERS_AT_ONCE):
        batch = rest[positions]
        drawn = [groups[index] for index in batch]
        for masks in drawn:
            _refuse_tangle(masks)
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
    drawn = list(chain.from_iterable(answers))
    if size := size_of_pixels(drawn):
        sets = [[mask.edges(size) for mask in masks] for masks in (*answers, kept)]
        agreed, rest = _agreed_and_rest(sets, needed)
        is_fringe = runs.pixel_count(rest) <= _FRINGE * runs.pixel_count(agreed)
        return [] if is_fringe else [of_pixels(rest, size, drawn[0].label)]
    kept = [_outlined(mask) if mask.pixels else mask for mask in kept]
    if sketches := _sketches([*answers, kept]):
        agreed, rest = _agreed_and_rest(sketches, needed)
        if runs.pixel_count(rest) < _CLEAR_FRINGE * runs.pixel_count(agreed):
            return []
    _refuse_tangle(drawn)
    areas = np.array([*map(_area, answers)])
    (area,) = outlines.covered(areas, np.array([0, len(areas)]), np.ones(len(areas)), needed)
    pieces = shapely.get_parts(area.difference(_area(kept)))
    sizes = shapely.area(pieces)
    if sizes.sum() <= _FRINGE * area.area:
        return []
    pieces = pieces[sizes > _FRINGE * sizes.max()]
    return [polygon for polygon in _polygons(pieces, [drawn] * len(pieces)) if polygon]


def _corner_count(masks: Sequence[Mask]) -> int:
    return sum(mask.size() for mask in masks) // 2


def _refuse_tangle(masks: Sequence[Mask]) -> None:
    may_tangle = _corner_count(masks) ** 2 // 2 > _MOST_CROSSINGS
    if may_tangle and cross_more_than(_MOST_CROSSINGS, *corners_of(masks)):
        raise InputError(
            f"the outlines of {quoted(masks[0].label)} on one item cross each other over "
            f"{_MOST_CROSSINGS:,} times, which is the limit. Simplify them, or give them as `rle`."
        )


def _agreed_and_rest(sets: Sequence[Sequence[IntArray]], needed: int) -> tuple[IntArray, IntArray]:
    """The pixels that `needed` answers have, and those of them that were not kept.

    `sets` has the sets of each answer, and then the kept ones.
    """
    *answers, kept = (runs.covered(each, np.ones(len(each)), 1) for each in sets)
    agreed = runs.covered(answers, np.ones(len(answers)), needed)
    return agreed, runs.covered([agreed, kept], np.array([1.0, -1.0]), 1)


def _sketches(groups: Sequence[Sequence[Mask]]) -> list[list[IntArray]]:
    """Outlines as sets of pixels on one made-up image, which is enough to estimate their areas.

    There are none if the outlines go back and forth so much that the sets would be too large.
    """
    corners, owners = corners_of(list(chain.from_iterable(groups)))
    firsts, x = np.flatnonzero(np.diff(owners, prepend=-1)), corners[:, 0]
    usual_width = np.mean(np.maximum.reduceat(x, firsts) - np.minimum.reduceat(x, firsts))
    extent = np.ptp(corners, axis=0)
    width = int(min(_SKETCHED_COLUMNS * extent[0] / usual_width, _SKETCH_SIDE))
    on_image = (corners - corners.min(axis=0)) / extent * (width, _SKETCH_SIDE)
    if runs.travel(on_image, owners) + len(corners) > runs.MOST_EDGES:
        return []
    sets = iter(runs.from_polygons(on_image, owners, width, _SKETCH_SIDE))
    return [list(islice(sets, len(masks))) for masks in groups]


def _outlined(mask: Mask) -> Mask:
    """About the polygon that a set of pixels covers."""
    (rings,) = trace(sets_of([mask]), image_sizes([mask]))
    return Mask(mask.label, as_points(outlines.as_one_ring(rings)))


def _area(masks: Sequence[Mask]) -> BaseGeometry:
    return shapely.union_all(areas_of(masks))


def _polygons(areas: outlines.Areas, groups: Sequence[Sequence[Mask]]) -> Iterator[Mask | None]:
    """Each area as one polygon, in the units of its group and with about as many corners."""
    most_corners = [max(mask.size() for mask in each) // 2 for each in groups]
    for rings, (first, *_) in zip(
        outlines.rings(areas, np.array(most_corners)), groups, strict=True
    ):
        if not rings:
            yield None
            continue
        points = as_points((outlines.as_one_ring(rings) / first.scale()).round(DECIMALS))
        yield Mask(first.label, points, image_size=first.image_size) if has_area(points) else None
