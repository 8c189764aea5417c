from itertools import pairwise

import numpy as np
import pytest

from aggregation_hub import aggregate
from tests.plugins.kinds.deciding import METHODS, labels, written

every_method = pytest.mark.parametrize("method", METHODS)


def segment(start, end, label="speech", **more):
    return {"start": start, "end": end, "label": label, **more}


@every_method
def test_an_event_gets_the_median_ends(method):
    answers = [[segment(1, 9.5)], [segment(2, 11)], [segment(3, 10)]]
    assert labels(written("segments", answers), method) == [[segment(2, 10)]]


@every_method
def test_whole_frames_stay_whole_between_two_workers(method):
    ((event,),) = labels(written("segments", [[segment(1, 20)], [segment(2, 23)]]), method)
    assert event["start"] in (1, 2)
    assert event["end"] in (20, 23)


def test_segments_on_different_channels_do_not_vote_together():
    left, right = segment(0, 5, channel="0"), segment(0, 5, channel="1")
    assert labels(written("segments", [[left], [left], [right]]), "majority") == [[left]]


@every_method
def test_instants_that_are_close_give_one_instant(method):
    now = 1_772_360_000
    answers = [[segment(now, now + 600), segment(at, at, "spike")] for at in (now + 900, now + 930)]
    ((_, spike),) = labels(written("segments", answers), method)
    assert spike["start"] == spike["end"] in (now + 900, now + 930)


@every_method
def test_where_every_worker_fills_the_timeline_the_consensus_has_no_gap_and_no_overlap(method):
    random = np.random.default_rng(0)

    def stages():
        cuts = [0, *sorted(random.choice(range(1, 100), 8, replace=False).tolist()), 100]
        return [segment(*ends, str(random.integers(3))) for ends in pairwise(cuts)]

    items = [[stages() for _ in range(4)] for _ in range(10)]
    for segments in labels(written("segments", *items), method):
        assert (segments[0]["start"], segments[-1]["end"]) == (0, 100)
        assert all(one["end"] == other["start"] for one, other in pairwise(segments))


@every_method
def test_speakers_who_overlap_and_utterances_that_touch_stay_as_they_are(method):
    talk = [segment(0, 5, "ann"), segment(3, 8, "bob"), segment(5, 9, "ann")]
    assert labels(written("segments", [talk] * 3), method) == [talk]


def test_a_lower_threshold_lengthens_an_event_and_its_relation_follows():
    def answer(end):
        return [segment(0, 1, relations=[{"to": 1}]), segment(10, end)]

    answers = written("segments", list(map(answer, (18, 19, 20, 24, 30)))).to_frame()
    result = aggregate(answers, kind="segments", options={"threshold": 0.3})
    values = result.questions["label"].consensus.values
    assert values.to_json(values[0]) == answer(24)


@pytest.mark.parametrize(("end", "kind"), [(4, "spans"), (4.5, "segments")])
def test_a_fraction_tells_segments_from_spans(end, kind):
    answers = written("segments", [[segment(0, end)]] * 2).to_frame()
    assert aggregate(answers).questions["label"].annotations.kind == kind
