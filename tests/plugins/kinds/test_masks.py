import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from aggregation_hub import Context, read_answers
from aggregation_hub.testing import simulate
from aggregation_hub_plugins.masks import areas, kind, runs
from aggregation_hub_plugins.masks.kind import Masks
from aggregation_hub_plugins.masks.mask import areas_of
from aggregation_hub_plugins.masks.methods import Majority
from benchmarks.shape_scores import pixels
from tests.plugins.kinds.deciding import METHODS, labels, written

every_method = pytest.mark.parametrize("method", METHODS)


def rectangle(left, top, right, bottom, label="a"):
    return {"label": label, "points": [[left, top], [right, top], [right, bottom], [left, bottom]]}


def ellipse(x, y, radius_x, radius_y, rotation=0):
    shape = {"x": x, "y": y, "radius_x": radius_x, "radius_y": radius_y, "rotation": rotation}
    return {"label": "a", "ellipse": shape}


def painted(image, label="a"):
    flat = np.concatenate([[False], image.T.ravel()])
    counts = np.diff([0, *np.flatnonzero(np.diff(flat)), image.size]).tolist()
    return {"label": label, "rle": {"size": list(image.shape), "counts": counts}}


def as_pixels(polygon, width=100, height=60):
    return painted(pixels(polygon, width, height), polygon["label"])


def overlap(one, other):
    return Masks.of([]).overlap(*(Masks.parse(json.dumps([each]))[0] for each in (one, other)))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6))
def test_runs_agree_with_whole_images(seed):
    images = np.random.default_rng(seed).random((3, 7, 9)) < 0.6
    masks = [Masks.parse(json.dumps([painted(image)]))[0] for image in images]
    column = Masks.of([])
    one, other, _ = images
    assert column.overlap(*masks[:2]) == pytest.approx((one & other).sum() / (one | other).sum())
    fused = Masks.region_to_json(column.fuse(masks, np.ones(3)))
    assert (pixels(fused, 9, 7) == (images.sum(axis=0) >= 2)).all()
    (outline,) = Masks.draw(masks[:1], ())
    drawn = [pixels({"points": ring}, 9, 7) for ring in outline.rings]
    assert (np.logical_xor.reduce(drawn) == one).all()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6))
def test_a_polygon_that_crosses_itself_and_leaves_the_image_has_its_even_odd_pixels(seed):
    polygon = {"label": "a", "points": np.random.default_rng(seed).uniform(-9, 49, (7, 2)).tolist()}
    (mask,) = Masks.parse(json.dumps([polygon]))
    counts = runs.to_counts(mask.edges((40, 30)), 40 * 30)
    assert (pixels({"rle": {"counts": counts}}, 40, 30) == pixels(polygon, 40, 30)).all()


def test_the_three_forms_and_percentages_are_compared_with_each_other():
    square = rectangle(10, 10, 50, 50)
    assert overlap(square, rectangle(30, 10, 70, 50)) == pytest.approx(1 / 3)
    assert overlap(square, as_pixels(rectangle(30, 10, 70, 50))) == pytest.approx(1 / 3)
    assert overlap(square, ellipse(30, 30, 20, 20)) == pytest.approx(np.pi / 4, abs=0.002)
    assert overlap(square, rectangle(5, 10, 25, 50) | {"image_size": [200, 100]}) == 1
    assert overlap(ellipse(0, 0, 9, 3, 20), ellipse(0, 0, 3, 9, 110)) == pytest.approx(1)


@every_method
def test_polygons_come_back_as_one_small_polygon_for_each_object(method):
    answers = [
        [rectangle(0, 0, right, 20), rectangle(right, 0, 60, 20), rectangle(5, 5, 9, 9, "b")]
        for right in (29, 30, 31)
    ]
    (masks,) = labels(written("masks", answers), method)
    expected = [rectangle(0, 0, 30, 20), rectangle(30, 0, 60, 20), rectangle(5, 5, 9, 9, "b")]
    assert sorted((mask["label"], sorted(mask["points"])) for mask in masks) == sorted(
        (mask["label"], sorted(mask["points"])) for mask in expected
    )


@every_method
def test_shaky_triangles_come_back_as_triangles(method):
    corners = np.random.default_rng(0).normal([[0, 0], [100, 0], [40, 80]], 2, (10, 3, 3, 2))
    items = [[[{"label": "a", "points": each}] for each in item] for item in corners.tolist()]
    assert {len(mask["points"]) for (mask,) in labels(written("masks", *items), method)} == {3}


def test_a_hole_that_most_workers_left_stays_a_hole():
    def frame(side):
        outer, inner = rectangle(0, 0, side, 40)["points"], rectangle(10, 10, 30, 30)["points"]
        return [{"label": "a", "points": [*outer, outer[0], *inner, inner[0]]}]

    ((mask,),) = labels(written("masks", [frame(39), frame(40), frame(41)]), "majority")
    assert (pixels(mask, 50, 50) == pixels(frame(40)[0], 50, 50)).all()


@every_method
def test_ellipses_come_back_as_an_ellipse_however_their_axes_are_named(method):
    answers = [[ellipse(49, 50, 20, 10, 30)], [ellipse(50, 50, 10, 20, 120)]]
    ((mask,),) = labels(written("masks", [*answers, [ellipse(51, 50, 20, 10, 210)]]), method)
    assert "ellipse" in mask
    assert overlap(mask, ellipse(50, 50, 20, 10, 30)) > 0.99


@every_method
@pytest.mark.parametrize("form", [as_pixels, dict])
def test_what_most_workers_covered_is_kept_however_they_cut_it_into_pieces(method, form):
    def pieces(width):
        return [form(rectangle(x, 0, x + width, 20)) for x in range(0, 96, width)]

    (masks,) = labels(written("masks", [pieces(96), pieces(24), pieces(6)]), method)
    covered = np.any([pixels(mask, 100, 60) for mask in masks], axis=0)
    assert (covered == pixels(pieces(96)[0], 100, 60)).all()


def test_an_image_of_a_billion_pixels_is_never_rasterised():
    def mask(first):
        counts = [first, 10**8, 9 * 10**8 - first]
        return [{"label": "a", "rle": {"size": [20_000, 50_000], "counts": counts}}]

    assert labels(written("masks", [mask(5), mask(6), mask(7)]), "majority") == [mask(6)]


def test_cocos_compressed_counts_are_read():
    compressed = {"label": "a", "rle": {"size": [9, 10], "counts": "61X13mN000`0"}}
    (mask,) = Masks.to_json(Masks.parse(json.dumps([compressed])))
    assert mask["rle"]["counts"] == [6, 1, 40, 4, 5, 4, 5, 4, 21]


def test_pixels_are_drawn_as_their_outline():
    label = Masks.parse(json.dumps([as_pixels(rectangle(10, 20, 50, 40))]))
    (outline,) = Masks.draw(label, label)
    assert sorted(outline.rings[0]) == [(10, 20), (10, 40), (50, 20), (50, 40)]
    assert outline.frame == (100, 60)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0, 3]))
def test_tangled_polygons_overlap_as_their_intersections_say(seed, decimals):
    """Whole coordinates give shared corners, and sides that are upright or lie on each other."""
    corners = np.random.default_rng(seed).uniform(0, 6, (6, 7, 2)).round(decimals)
    polygons = [{"label": "a", "points": each} for each in corners.tolist()]
    masks, _ = Masks.parse_leniently(json.dumps(polygons))
    ones, others = np.triu_indices(len(masks))
    first, second = areas_of(masks)[[ones, others]]
    shared = shapely.area(shapely.intersection(first, second))
    expected = shared / shapely.area(shapely.union(first, second))
    assert Masks.of([]).overlaps(masks, ones, others) == pytest.approx(expected, abs=1e-9)


def test_masks_of_every_form_and_image_are_measured_together_as_they_are_alone(monkeypatch):
    monkeypatch.setattr(kind, "_NUMBERS_AT_ONCE", 500)
    shapes = [rectangle(left, 5, left + 30, 40) for left in (0, 10, 70)]
    shapes += [*map(as_pixels, shapes), as_pixels(shapes[1], 50, 50), ellipse(20, 20, 15, 9)]
    masks = [Masks.parse(json.dumps([shape]))[0] for shape in shapes]
    ones, others = np.triu_indices(len(masks))
    alone = [overlap(shapes[one], shapes[other]) for one, other in zip(ones, others, strict=True)]
    assert Masks.of([]).overlaps(masks, ones, others) == pytest.approx(alone)
    assert Masks.of([]).bounds(masks)[3:6].tolist() == [[x, 5, x + 30, 40] for x in (0, 10, 70)]


def test_a_sketch_passes_over_no_area_that_the_exact_vote_would_keep(monkeypatch):
    answers = simulate("masks", items=25, accuracy=(0.4, 0.7)).answers
    annotations = read_answers(answers, kind="masks")
    with_sketches = list(Majority().aggregate(annotations, Context()).values)
    monkeypatch.setattr(areas, "_CLEAR_FRINGE", 0)
    assert list(Majority().aggregate(annotations, Context()).values) == with_sketches
    monkeypatch.setattr(areas, "_CLEAR_FRINGE", 2)
    assert list(Majority().aggregate(annotations, Context()).values) != with_sketches
