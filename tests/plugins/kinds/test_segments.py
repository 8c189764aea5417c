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


@pytest.mark.parametrize(("end", "kind"), [(4, "spans"), (4.5, "segments")])
def test_a_fraction_tells_segments_from_spans(end, kind):
    answers = written("segments", [[segment(0, end)]] * 2).to_frame()
    assert aggregate(answers).questions["label"].annotations.kind == kind
