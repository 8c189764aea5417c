import numpy as np
import pytest

from tests.plugins.kinds.deciding import METHODS, decide, labels, planted, score, written


def error_of_the_mean(crowd):
    means = crowd.answers["label"].astype(float).groupby(crowd.answers["item"]).mean()
    return (means - crowd.truth.astype(float)).abs().mean()


def test_the_majority_of_numbers_is_their_median():
    assert labels(written("number", [1, 2, 900], [1, 2, 4, 900]), "majority") == [2, 3]


def test_the_majority_takes_the_lower_of_two_middle_ratings_and_flags_the_tie():
    annotations = written("rating", [1, 2, 4, 5], [1, 2, 2, 5])
    assert labels(annotations, "majority") == [2, 2]
    assert decide(annotations, "majority").tied.tolist() == [True, False]


def test_on_a_bounded_scale_auto_does_as_well_as_the_mean():
    random = np.random.default_rng(0)
    crowd = planted(
        "number",
        random.uniform(0, 100, 400).tolist(),
        lambda truth, _: float(np.clip(random.normal(truth, 15), 0, 100).round(-1)),
    )
    assert error_of_the_mean(crowd) < 0.9 * score(crowd, "majority")
    assert score(crowd) < 1.03 * error_of_the_mean(crowd)


FREE_NUMBERS = {
    "slips of the decimal point": lambda truth, random: (
        random.normal(truth, 3) * 10.0 ** random.choice([0, -2, 1, 3, 9], p=[0.92, *[0.02] * 4])
    ),
    "placeholders": lambda truth, random: float(
        random.choice([truth, random.normal(truth, 9), 0, 99999], p=[0.47, 0.47, 0.03, 0.03])
    ),
    "wild guesses": lambda truth, random: truth * np.exp(0.5 * random.standard_t(2)),
    "miscounts": lambda truth, random: truth + int(random.choice([0] * 9 + [-1, 1, 7])),
}


@pytest.mark.parametrize("fault", FREE_NUMBERS)
def test_on_free_numbers_auto_does_as_well_as_the_median(fault):
    random = np.random.default_rng(0)
    crowd = planted(
        "number",
        random.integers(100, 300, 400).tolist(),
        lambda truth, _: FREE_NUMBERS[fault](truth, random),
    )
    assert error_of_the_mean(crowd) > 2 * score(crowd, "majority")
    assert score(crowd) <= 1.05 * score(crowd, "majority")


def test_workers_who_guess_do_not_pull_the_consensus_to_the_middle():
    random = np.random.default_rng(0)
    crowd = planted(
        "number",
        random.uniform(10, 90, 200).tolist(),
        lambda truth, worker: random.uniform(0, 100) if worker < 2 else random.normal(truth, 3),
        workers=6,
    )
    assert score(crowd) < 0.8 * score(crowd, "majority")


def test_a_harsh_and_a_lenient_worker_are_corrected_where_one_is_absent():
    truths = np.random.default_rng(0).uniform(20, 80, 100).round().tolist()
    items = [[truth - 10, truth, truth + 10] for truth in truths]
    assert labels(written("number", [40, 50, None], *items))[0] == pytest.approx(50, abs=1.5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("extreme", [1.7e308, -1.7e308, 5e-324])
def test_the_most_extreme_numbers_are_outvoted(method, extreme):
    items = [[extreme, 10, 11, 12, 11], *([n, n + 1, n, n - 1, n] for n in range(10, 20))]
    assert 10 <= labels(written("number", *items), method)[0] <= 12


def test_the_unit_of_the_numbers_changes_nothing():
    metres = np.random.default_rng(0).normal(np.arange(30)[:, None], [1, 2, 3])
    in_metres, in_nanometres = (
        labels(written("number", *(metres * unit).tolist())) for unit in (1, 1e9)
    )
    assert np.divide(in_nanometres, 1e9) == pytest.approx(in_metres, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [[1, 2, 3, 4, 5], [0.5, 1, 1.5, 2], [0, 25, 50, 75, 100]])
def test_ratings_stay_on_their_scale(method, scale):
    items = np.random.default_rng(0).choice(scale, (60, 4)).tolist()
    assert set(labels(written("rating", *items), method)) <= set(scale)


def test_auto_may_pick_a_rating_that_nobody_gave_and_keeps_the_unrounded_one():
    consensus = decide(written("rating", [1, 3], [3, 1], [4, 5], [5, 4]))
    assert list(consensus.values) == [2, 2, 4, 4]
    assert consensus.item_columns["unrounded"] == pytest.approx([2, 2, 4.5, 4.5])
    assert consensus.tied.tolist() == [False, False, True, True]
