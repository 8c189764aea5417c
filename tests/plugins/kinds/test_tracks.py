import json
from itertools import pairwise

import numpy as np
import pytest
import shapely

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


def box_on(frame, keyframes):
    """The plain way: the box as a polygon, or None where it is hidden."""
    for before, after in pairwise([*keyframes, keyframes[-1]]):
        if frame == before.frame or (before.frame < frame < after.frame and not before.gap_after):
            share = (frame - before.frame) / max(after.frame - before.frame, 1)
            x, y, width, height = np.add(before[1:5], share * np.subtract(after[1:5], before[1:5]))
            return shapely.box(x, y, x + width, y + height)
    return None


def test_many_tracks_with_gaps_overlap_as_they_do_frame_by_frame():
    random = np.random.default_rng(0)
    drawn = [
        track(*(key(at, random.uniform(0, 9), gap_after=at % 3 == 0) for at in frames))
        for frames in random.integers(0, 30, (8, 4)).tolist()
    ]
    tracks, expected = Tracks.parse(json.dumps(drawn)), []
    ones, others = np.triu_indices(len(tracks))
    for pair in zip(ones, others, strict=True):
        boxes = [[box_on(frame, tracks[each].keyframes) for each in pair] for frame in range(30)]
        shown = [(one, other) for one, other in boxes if one or other]
        ious = [(one & other).area / (one | other).area for one, other in shown if one and other]
        expected.append(sum(ious) / len(shown))
    assert Tracks.of([]).overlaps(tracks, ones, others) == pytest.approx(expected)


def test_a_long_zigzag_keeps_every_turn():
    answers = [[track(*(key(at, at % 2 * 3 + y) for at in range(300)))] for y in (0, 1, 2)]
    assert labels(written("tracks", answers), "majority") == [answers[1]]
