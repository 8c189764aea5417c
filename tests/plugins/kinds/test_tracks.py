import json

import pytest

from aggregation_hub_plugins.tracks.kind import Tracks
from tests.plugins.kinds.deciding import METHODS, labels, written

every_method = pytest.mark.parametrize("method", METHODS)


def key(frame, y=0, **more):
    """A box that moves right by one unit a frame."""
    return {"frame": frame, "x": frame, "y": y, "width": 10, "height": 10, **more}


def track(*keyframes, **more):
    return {"keyframes": list(keyframes), "label": "ball", **more}


def overlap(one, other):
    return Tracks.of([]).overlap(*(Tracks.parse(json.dumps([each]))[0] for each in (one, other)))


def test_tracks_are_compared_frame_by_frame_whatever_their_key_frames():
    whole = track(key(1), key(40))
    assert overlap(whole, track(key(1), key(7), key(29), key(40))) == pytest.approx(1)
    assert overlap(whole, track(key(11), key(40))) == pytest.approx(30 / 40)
    assert overlap(whole, track(key(1, y=5), key(40, y=5))) == pytest.approx(1 / 3)
    assert overlap(
        whole, track(key(1), key(10, gap_after=True), key(31), key(40))
    ) == pytest.approx(0.5)


def test_a_box_turns_the_short_way():
    turning = track(key(1, rotation=350), key(3, rotation=10))
    assert overlap(turning, track(key(2))) == pytest.approx(1 / 3)


@every_method
def test_the_consensus_has_only_the_key_frames_that_its_motion_needs(method):
    video = {"frame_count": 100, "duration": 4.0}
    answers = [[track(key(1), key(middle), key(50), **video)] for middle in (10, 20, 30)]
    assert labels(written("tracks", answers), method) == [[track(key(1), key(50), **video)]]


def test_the_box_shows_on_the_frames_where_most_workers_see_it():
    answers = [
        [track(key(1 + late), key(20 + late, gap_after=True), key(40 + late), key(60 + late))]
        for late in (0, 1, 2)
    ]
    assert labels(written("tracks", answers), "majority") == [answers[1]]


def test_a_track_of_a_billion_frames_costs_no_more_than_its_key_frames():
    answers = [[track(key(1, y), key(10**9, y))] for y in (0, 1, 2)]
    assert labels(written("tracks", answers), "majority") == [answers[1]]
