import pytest

from aggregation_hub import InputError, run
from aggregation_hub.testing import simulate_choices
from tests.crowds import table

VOTES = table(i="abb", j="a--")


def filtered(votes, name, *, before=(), **options):
    chain = [*before, {"use": name, "with": options}, "majority"]
    return run({"source": {"use": "files", "with": {"table": votes}}, "chain": chain})


def test_named_workers_lose_their_votes_and_an_unknown_name_is_warned_of():
    result = filtered(VOTES, "drop_workers", workers=["w1", "w2", "w9"])
    assert result.consensus["label"].tolist() == ["a", "a"]
    assert result.record["dropped"] == {"by an excluded worker": 2}
    assert any('"w9" has no answer' in warning for warning in result.warnings)


def test_hasty_answers_go_and_untimed_ones_stay():
    result = filtered(VOTES.assign(seconds=[2.0, 1.9, 0.1, None]), "min_seconds", seconds=2)
    assert result.consensus["label"].tolist() == ["a", "a"]
    assert result.record["dropped"] == {"given too fast": 2}


def test_a_time_filter_without_times_says_that_it_did_nothing():
    assert any("all stay" in line for line in filtered(VOTES, "min_seconds", seconds=2).warnings)


def test_an_item_with_too_few_answers_gets_no_consensus():
    result = filtered(VOTES, "min_answers", answers=3)
    assert result.consensus["item"].tolist() == ["i"]
    assert result.record["dropped"] == {"on an item with too few answers": 1}


def test_the_planted_guesser_is_dropped_for_low_reliability():
    crowd = simulate_choices(items=400, workers=5, classes=4, accuracy=(0.25, 0.99))
    result = filtered(crowd.answers, "min_reliability", before=["dawid_skene"], reliability=0.34)
    assert result.workers["worker"].tolist() == ["w1", "w2", "w3", "w4"]


def test_reliability_needs_an_earlier_consensus():
    with pytest.raises(InputError, match="needs an aggregator before it"):
        filtered(VOTES, "min_reliability", reliability=0.5)


def test_a_filter_that_drops_everything_is_named():
    with pytest.raises(InputError, match='"min_answers" drops every answer'):
        filtered(VOTES, "min_answers", answers=9)
