import pandas as pd
import pytest

from aggregation_hub import Context, InputError, read_answers
from aggregation_hub.testing import simulate
from aggregation_hub_plugins.fallback import Auto, Majority, medoids


def answers(labels, kind, gold=None):
    rows = [
        (item, f"w{worker}", label)
        for item, given in enumerate(labels)
        for worker, label in enumerate(given)
    ]
    table = pd.DataFrame(rows, columns=["item", "worker", "label"])
    return read_answers(table, kind=kind, gold=gold)


def test_majority_picks_the_answer_most_like_the_others_and_flags_a_tie():
    consensus = Majority().aggregate(answers([[1, 2, 5], [5, 3]], "rating"), Context())
    assert list(consensus.values) == [2, 3]
    assert list(consensus.tied) == [False, True]
    assert consensus.confidence == pytest.approx([(0.75 + 1 + 0.25) / 3, (1 + 0.5) / 2])


@pytest.mark.parametrize("kind", ["choice", "multilabel", "spans"])
def test_auto_learns_who_is_careful_and_beats_the_plain_vote(kind):
    crowd = simulate(kind, items=300, accuracy=(0.3, 0.95))
    annotations = crowd.annotations()
    plain, weighted = (each.aggregate(annotations, Context()) for each in (Majority(), Auto()))
    assert weighted.weights[-1] > 1 > weighted.weights[0]
    assert crowd.score(annotations, weighted) > crowd.score(annotations, plain) + 0.02


def test_gold_lets_one_careful_worker_outvote_two_who_err_together():
    gold = pd.DataFrame({"item": range(10), "label": "a"})
    consensus = Auto().aggregate(answers(["abb"] * 11, "choice", gold), Context())
    assert consensus.values[10] == "a"


def test_too_many_comparisons_are_refused(monkeypatch):
    monkeypatch.setattr(medoids, "CROWDED", 2)
    monkeypatch.setattr(medoids, "MAX_COMPARISONS", 8)
    with pytest.raises(InputError, match="takes 9 comparisons"):
        Majority().aggregate(answers(["abc"], "choice"), Context())


def test_items_with_few_different_answers_are_never_too_many(monkeypatch):
    monkeypatch.setattr(medoids, "CROWDED", 2)
    monkeypatch.setattr(medoids, "MAX_COMPARISONS", 8)
    assert list(Majority().aggregate(answers(["abb"] * 3, "choice"), Context()).values) == ["b"] * 3
