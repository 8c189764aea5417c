import numpy as np
import pytest

from tests.plugins.kinds.deciding import METHODS, decide, labels, planted, score, written

every_method = pytest.mark.parametrize("method", METHODS)


def span(start, end, label="a", **choices):
    return {"start": start, "end": end, "label": label} | ({"choices": choices} if choices else {})


@every_method
def test_each_control_of_a_span_gets_its_own_vote(method):
    answers = [
        [span(0, 5, tone=["calm"], topic=["tax", "law"]), span(9, 12, tone=["angry"])],
        [span(0, 5, tone=["calm"], topic=["art"]), span(9, 12)],
        [span(0, 5, tone=["angry"], topic=["law", "tax"]), span(9, 12)],
    ]
    assert labels(written("spans", answers), method) == [
        [span(0, 5, tone=["calm"], topic=["law", "tax"]), span(9, 12, tone=["angry"])]
    ]


@every_method
def test_a_tie_on_a_spans_choice_is_flagged(method):
    answers = [[span(0, 5, tone=["calm"])], [span(0, 5, tone=["angry"])]]
    assert decide(written("spans", answers), method).tied[0]


@every_method
@pytest.mark.parametrize(
    "both",
    [
        [span(0, 20, "org"), span(14, 20, "place")],
        [span(0, 10), span(5, 15)],
        [span(0, 10, "a"), span(0, 10, "b")],
    ],
    ids=["nested", "crossing", "two labels"],
)
def test_overlapping_spans_that_workers_draw_together_are_both_kept(method, both):
    assert labels(written("spans", [both, both, both[:1]]), method) == [both]


def test_labels_that_nest_elsewhere_are_no_rivals_where_nobody_drew_both():
    outer, inner = span(0, 20, "org"), span(14, 20, "place")
    split = [[outer], [outer], [inner], [inner]]
    nesting = [[[outer, inner], [outer, inner], [outer], [inner]]] * 10
    flat = [[[outer], [outer], [outer], [inner]]] * 10
    assert labels(written("spans", split, *nesting))[0] == [outer, inner]
    assert labels(written("spans", split, *flat))[0] == [outer]


def test_versions_of_one_span_support_it_and_only_the_likeliest_is_kept():
    answers = [[span(0, 10)], [span(0, 10)], [span(0, 12)], [span(2, 10)], []]
    assert labels(written("spans", answers), "majority") == [[]]
    assert labels(written("spans", answers)) == [[span(0, 10)]]


def crowd(recall, inventions):
    random = np.random.default_rng(0)
    truths = [[span(20 * n, 20 * n + 8) for n in range(item % 4)] for item in range(250)]

    def answer(truth, _):
        invented = random.integers(100, 900, random.poisson(inventions)).tolist()
        found = [each for each in truth if random.random() < recall]
        return found + [span(start, start + 3) for start in invented]

    return planted("spans", truths, answer)


def test_the_votes_that_a_span_needs_follow_from_the_answers():
    forgetful, lavish = crowd(recall=0.35, inventions=0.01), crowd(recall=0.9, inventions=1)
    assert score(forgetful, "majority") < 0.45
    assert score(forgetful) > 0.88
    assert score(lavish) > 0.95


def test_workers_who_always_take_one_label_for_another_are_outvoted_on_it():
    random = np.random.default_rng(0)
    truths = [[span(0, 5, name)] for name in random.choice(["org", "place", "name"], 200).tolist()]

    def answer(truth, worker):
        slips = truth[0]["label"] == "org" and random.random() < (0.8 if worker < 3 else 0.05)
        return [span(0, 5, "place")] if slips else truth

    confused = planted("spans", truths, answer)
    assert score(confused, "majority") < 0.9
    assert score(confused) > 0.97
