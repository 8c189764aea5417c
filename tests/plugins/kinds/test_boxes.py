import numpy as np
import pytest

from aggregation_hub import Box
from tests.plugins.kinds.deciding import METHODS, decide, labels, planted, score, written

every_method = pytest.mark.parametrize("method", METHODS)


def box(x=100, y=100, width=60, height=20, label="a", **more):
    return {"x": x, "y": y, "width": width, "height": height, "label": label} | more


def fused(boxes, method):
    ((only,),) = decide(written("boxes", [[each] for each in boxes]), method).values
    return only


def test_the_majority_takes_the_median_of_each_edge():
    boxes = [box(100, 100, 60, 20), box(102, 99, 62, 20), box(104, 101, 54, 22)]
    assert fused(boxes, "majority") == Box(102, 100, 58, 20, "a")


def test_one_loose_box_barely_moves_autos_edges():
    found = fused([box(99), box(100), box(101), box(100), box(100, width=110)], "auto")
    assert found[:4] == pytest.approx((100, 100, 60, 20), abs=0.3)


@every_method
def test_the_label_and_each_choice_get_a_vote(method):
    boxes = [
        box(choices={"state": ["new"]}),
        box(101, choices={"state": ["new"], "size": ["big"]}),
        box(99, choices={"state": ["old"]}),
        box(label="b", choices={"size": ["small"]}),
    ]
    found = fused(boxes, method)
    assert (found.label, dict(found.choices)) == ("a", {"size": ("big",), "state": ("new",)})


@every_method
@pytest.mark.parametrize(("rotations", "middle"), [((43, 45, 47), 45), ((358, 0, 2), 0)])
def test_rotated_boxes_keep_their_rotation_even_across_zero(method, rotations, middle):
    found = fused([box(rotation=rotation) for rotation in rotations], method)
    assert found.iou(Box(100, 100, 60, 20, "a", middle)) > 0.99
    assert found.rotation == pytest.approx(middle)


@every_method
def test_one_rectangle_drawn_from_each_of_its_corners_is_one_box(method):
    boxes = [
        box(100, 100, 60, 20),
        box(160, 100, 20, 60, rotation=90),
        box(160, 120, 60, 20, rotation=180),
        box(100, 120, 20, 60, rotation=270),
    ]
    assert fused(boxes, method).iou(Box(100, 100, 60, 20, "a")) == pytest.approx(1)


@every_method
def test_percentages_of_an_oblong_image_turn_in_pixels_and_stay_percentages(method):
    size = {"image_size": [1000, 200]}
    found = fused([box(10, 10, 20, 25, **size), box(30, 10, 5, 100, rotation=90, **size)], method)
    assert found.image_size == (1000, 200)
    assert found.iou(Box(100, 20, 200, 50, "a")) == pytest.approx(1)


@every_method
def test_two_overlapping_things_that_each_worker_boxed_stay_two(method):
    answers = [[box(100 + shift), box(112 + shift)] for shift in (-1, 0, 1)]
    assert labels(written("boxes", answers), method) == [[box(100), box(112)]]


@every_method
def test_a_box_without_an_area_does_no_harm(method):
    answers = [[box(), box(5, 5, 0, 0)], [box()], [box()], [box()]]
    assert labels(written("boxes", answers, *[[[box()]] * 4] * 5), method)[0] == [box()]


def test_auto_recovers_turned_boxes_that_most_workers_miss():
    random = np.random.default_rng(0)
    truths = [
        [box(200 * n, 100, 80, 40, rotation=random.uniform(0, 360)) for n in range(1, 4)]
        for _ in range(60)
    ]

    def answer(truth, _):
        return [
            each | {key: random.normal(each[key], 2) for key in ("x", "y", "width", "rotation")}
            for each in truth
            if random.random() < 0.4
        ]

    forgetful = planted("boxes", truths, answer)
    assert score(forgetful, "majority") < 0.6
    assert score(forgetful) > 0.9
