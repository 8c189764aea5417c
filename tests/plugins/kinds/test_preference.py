import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from aggregation_hub import Context, read_answers
from aggregation_hub_plugins.numerics.descent import minimise
from aggregation_hub_plugins.preference.auto import Auto
from aggregation_hub_plugins.preference.scores import _Posterior
from aggregation_hub_plugins.preference.votes import Votes
from benchmarks.kind_scores import rank_correlation
from tests.plugins.kinds.deciding import METHODS, decide, labels

every_method = pytest.mark.parametrize("method", METHODS)
COLUMNS = ["left", "right", "worker", "label"]
OUTCOMES = {"<": "left", ">": "right", "=": "tie"}


def bouts(gold=None, **pairs):
    """`bouts(ab="<<=")`: w0 and w1 pick a, which is on the left, and w2 calls it a tie."""
    rows = [
        (*pair, f"w{worker}", OUTCOMES[sign])
        for pair, signs in pairs.items()
        for worker, sign in enumerate(signs)
    ]
    return read_answers(pd.DataFrame(rows, columns=COLUMNS), kind="preference", gold=gold)


def scores(annotations, method="auto"):
    return decide(annotations, method).tables["ranking"].set_index("item")["score"]


def crowd(sharpness, bias, answers=3000):
    """Forty things with normal scores, shown in random order. The arguments are per worker."""
    random = np.random.default_rng(0)
    true = pd.Series(random.normal(0, 1, 40), [f"m{code}" for code in range(40)])
    left, right = random.integers(40, size=(2, answers))
    worker = random.integers(len(bias), size=answers)
    gaps = true.to_numpy()[left] - true.to_numpy()[right]
    log_odds = np.array(sharpness)[worker] * gaps + np.array(bias)[worker]
    label = np.where(random.logistic(size=answers) < log_odds, "left", "right")
    columns = (true.index[left], true.index[right], worker, label)
    return read_answers(
        pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))), kind="preference"
    ), true


@every_method
def test_each_pair_gets_a_winner_and_the_ranking_lists_the_best_first(method):
    annotations = bouts(ab="<<>", ac="<<<", cb=">>>")
    assert labels(annotations, method) == ["left", "left", "right"]
    assert scores(annotations, method).index.tolist() == ["a", "b", "c"]


def test_the_majority_ranks_by_win_rate_with_a_tie_as_half_a_win():
    assert scores(bouts(ab="<<<=", bc="<>"), "majority").to_dict() == pytest.approx(
        {"a": 3.5 / 4, "b": 1.5 / 6, "c": 1 / 2}
    )


@every_method
def test_a_tie_that_most_workers_call_is_the_label_and_is_not_flagged(method):
    consensus = decide(bouts(ab="==<", bc="<<<"), method)
    assert list(consensus.values) == ["tie", "left"]
    assert not consensus.tied.any()


@every_method
def test_an_even_split_is_a_flagged_tie(method):
    consensus = decide(bouts(ab="<>"), method)
    assert (consensus.values[0], consensus.tied[0]) == ("tie", True)


def test_things_that_always_tie_score_alike():
    found = scores(bouts(ab="=" * 20, ac="<" * 10, cb=">" * 10))
    assert found["a"] == pytest.approx(found["b"], abs=0.2)
    assert found["a"] > found["c"] + 1


def test_each_workers_bias_for_a_side_is_recovered():
    bias = [2, -2, 1, 0, 0]
    annotations, true = crowd(sharpness=[1.5] * 5, bias=bias)
    consensus = decide(annotations)
    assert consensus.worker_columns["left_bias"] == pytest.approx(bias, abs=0.4)
    assert rank_correlation(consensus.tables["ranking"], true) > 0.95


def test_a_bias_that_all_share_is_found_though_each_worker_answers_little():
    annotations, _ = crowd(sharpness=[1.5] * 1000, bias=[1.5] * 1000)
    assert decide(annotations).worker_columns["left_bias"].mean() == pytest.approx(1.5, abs=0.3)


def test_the_search_ends_where_scipys_does_without_the_gradient():
    gold = pd.DataFrame([("a", "c", "right")], columns=["left", "right", "label"])
    annotations = bouts(gold, ab="<<>", ba=">=", ac="<<<", cb="><>", cd="<>>")
    posterior = _Posterior(Votes.of(annotations).with_gold(annotations))
    posterior.set_spreads(0.8, 0.5)
    start = posterior.prior_means
    expected = minimize(lambda point: posterior.loss_and_gradient(point)[0], start, method="Powell")
    found = minimise(posterior, start, tolerance=1e-7, max_iterations=50)
    assert found.converged
    assert found.point == pytest.approx(expected.x, abs=0.03)


def test_a_search_that_is_cut_short_says_so():
    annotations, _ = crowd(sharpness=[2, 2, 0], bias=[0, 1, 0], answers=300)
    assert not Auto(max_iterations=1).aggregate(annotations, Context()).converged


def duels(left_is_better, accuracy):
    """Pairs whose members are in no other pair. Returns auto's accuracy, then the majority's."""
    random = np.random.default_rng(0)
    rows = [
        (f"new {pair:03}", f"old {pair:03}", worker, "left" if better == right else "right")
        for pair, better in enumerate(left_is_better)
        for worker in random.choice(len(accuracy), 5, replace=False)
        for right in [random.random() < accuracy[worker]]
    ]
    annotations = read_answers(pd.DataFrame(rows, columns=COLUMNS), kind="preference")
    winners = (decide(annotations, method, warn=len).values for method in ("auto", "majority"))
    return [np.mean(np.equal(list(each), "left") == left_is_better) for each in winners]


@pytest.mark.parametrize("workers", [5, 100])
def test_a_better_model_that_is_always_on_the_left_is_not_taken_for_a_bias(workers):
    auto, majority = duels(np.arange(400) % 10 > 0, [0.8] * workers)
    assert auto > majority - 0.02


def test_workers_are_weighed_even_if_no_thing_is_in_two_pairs():
    auto, majority = duels(np.arange(400) % 2 > 0, [0.95, 0.9, 0.6, 0.55, 0.5])
    assert auto > majority + 0.04


def test_workers_who_guess_or_reverse_are_seen_through():
    annotations, true = crowd(sharpness=[2, 2, 2, -2, -2, 0, 0], bias=[0] * 7, answers=1500)
    auto, majority = decide(annotations), decide(annotations, "majority")
    assert auto.weights[:3].min() > 1
    assert auto.weights[3:5].max() < -1
    assert np.abs(auto.weights[5:]).max() < 0.5
    assert rank_correlation(majority.tables["ranking"], true) < 0.8
    assert rank_correlation(auto.tables["ranking"], true) > 0.93


def test_gold_turns_the_ranking_where_most_workers_reverse():
    pairs = {first + second: "<>>" for first in "abc" for second in "uvwxyz"}
    gold = pd.DataFrame(
        [(*pair, "left") for pair in pairs][:-2], columns=["left", "right", "label"]
    )
    assert labels(bouts(**pairs))[-1] == "right"
    assert labels(bouts(gold, **pairs))[-1] == "left"


@every_method
def test_things_never_compared_with_the_rest_are_warned_of(method):
    warnings = []
    decide(bouts(ab="<", bc="<"), method, warn=warnings.append)
    assert warnings == []
    ranking = decide(bouts(ab="<", bc="<", xy="<"), method, warn=warnings.append).tables["ranking"]
    (warning,) = warnings
    assert '2 items, such as "x", were never compared with the rest' in warning
    assert ranking.groupby("component")["item"].agg(set).to_dict() == {1: set("abc"), 2: set("xy")}


@pytest.mark.slow
@pytest.mark.parametrize(("things", "answers", "sharpness"), [(100, 1800, 0.4), (20, 750, 0.7)])
def test_auto_ranks_as_well_as_the_win_rate_for_many_like_workers(things, answers, sharpness):
    random, gains = np.random.default_rng(0), []
    for _ in range(4):
        truth = random.normal(size=things)
        left = random.integers(things, size=answers)
        right = (left + random.integers(1, things, answers)) % things
        wins = random.logistic(size=answers) < sharpness * (truth[left] - truth[right])
        columns = left, right, random.integers(200, size=answers), np.where(wins, "left", "right")
        table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
        annotations = read_answers(table, kind="preference")
        by_vote, by_auto = (
            rank_correlation(ranking, pd.Series(truth).rename(str))
            for ranking in (decide(annotations, method).tables["ranking"] for method in METHODS)
        )
        gains.append(by_auto - by_vote)
    assert np.mean(gains) > -0.015
