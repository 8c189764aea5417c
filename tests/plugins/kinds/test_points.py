import numpy as np
import pytest

from aggregation_hub import aggregate
from benchmarks.shape_scores import point_f1
from tests.plugins.kinds.deciding import METHODS, labels, written

every_method = pytest.mark.parametrize("method", METHODS)


def point(x, y, label="spot", **more):
    return {"x": x, "y": y, "label": label, **more}


@every_method
def test_a_landmark_is_one_point_and_a_wild_click_does_not_drag_it(method):
    answers = [[point(x, 50, "nose"), point(300, 200, "tail")] for x in (98, 99, 100, 101, 900)]
    ((nose, tail),) = labels(written("points", answers), method)
    assert nose == point(pytest.approx(100, abs=1), 50, "nose")
    assert tail == point(300, 200, "tail")


def test_landmarks_that_lie_together_keep_their_names():
    answers = [[point(10 + x, 10, "upper lip"), point(12 - x, 10, "lower lip")] for x in range(3)]
    (points,) = labels(written("points", answers), "majority")
    assert points == [point(11, 10, "lower lip"), point(11, 10, "upper lip")]


@pytest.mark.parametrize(("radius", "expected"), [(4, 1), (1, 0)])
def test_the_radius_says_which_clicks_are_on_one_thing(radius, expected):
    answers = written("points", [[point(x, 0)] for x in (0, 5, 10)]).to_frame()
    result = aggregate(answers, method="majority", options={"radius": radius})
    assert len(result.questions["label"].consensus.values[0]) == expected


@pytest.mark.parametrize("scale", [0.01, 100])
def test_auto_finds_spots_that_most_workers_miss_at_any_scale(scale):
    random = np.random.default_rng(0)
    spots = scale * 30 * np.indices((6, 6)).reshape(2, -1).T

    def clicks():
        seen = spots[random.random(len(spots)) < 0.5]
        return [point(x, y) for x, y in random.normal(seen, scale * 1.5).tolist()]

    annotations = written("points", *([clicks() for _ in range(5)] for _ in range(6)))
    true, items = [[point(x, y) for x, y in spots]] * 6, {"radius": [scale * 4] * 6}
    assert point_f1(labels(annotations), true, items) > 0.9
    assert point_f1(labels(annotations, "majority"), true, items) < 0.75


def test_percentages_are_matched_in_pixels_and_come_back_as_percentages():
    size = {"image_size": [2000.0, 100.0]}
    down, across = (
        [[point(*at, **size)] for at in zip(*xy, strict=True)]
        for xy in (([50] * 3, [47, 50, 53]), ([47, 50, 53], [50] * 3))
    )
    result = aggregate(
        written("points", down, across).to_frame(), method="majority", options={"radius": 4}
    )
    values = result.questions["label"].consensus.values
    assert list(map(values.to_json, values)) == [[point(50, 50, **size)], []]
