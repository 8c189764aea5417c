"""Reference values are from the libraries krippendorff 0.9.0 and irrCAC 0.4.4."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate
from aggregation_hub.quality.evidence import pairs as worker_pairs
from aggregation_hub.testing import simulate, simulate_choices

FOUR_RATERS = {"a": "123321412...", "b": "1233224125.3", "c": ".3332342251.", "d": "12332441251."}
TWO_RATERS = np.array([[22, 3, 1], [4, 15, 5], [2, 2, 6]])


def table_of(rows):
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def four_raters():
    return table_of(
        (item, worker, label)
        for worker, labels in FOUR_RATERS.items()
        for item, label in enumerate(labels)
        if label != "."
    )


def two_raters():
    pairs = [pair for pair, count in np.ndenumerate(TWO_RATERS) for _ in range(count)]
    return table_of(
        (item, worker, label)
        for item, pair in enumerate(pairs)
        for worker, label in zip("ab", pair, strict=True)
    )


def agreement(answers, kind="choice"):
    table = aggregate(answers, kind=kind, method="majority").tables["agreement"]
    return table.set_index(["measure", "label"]).sort_index()


@pytest.mark.parametrize(
    ("kind", "measure", "expected"),
    [
        ("choice", "alpha", 0.743421),
        ("rating", "alpha_nominal", 0.743421),
        ("rating", "alpha_ordinal", 0.815388),
        ("rating", "alpha_interval", 0.849107),
        ("number", "alpha_interval", 0.849107),
        ("rating", "alpha", 0.800384),
    ],
)
def test_alpha_matches_an_independent_library(kind, measure, expected):
    assert agreement(four_raters(), kind).loc[(measure, ""), "value"] == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    ("measure", "label", "value", "low"),
    [
        ("fleiss_kappa", "", 0.76248, 0.46071),
        ("gwet_ac1", "", 0.77515, 0.49603),
        ("fleiss_kappa", "2", 0.67246, 0.28650),
        ("gwet_ac1", "2", 0.76637, 0.46665),
    ],
)
def test_kappa_and_ac1_and_their_intervals_match_an_independent_library(measure, label, value, low):
    row = agreement(four_raters()).loc[(measure, label)]
    assert (row["value"], row["low"], row["high"]) == pytest.approx((value, low, 1), abs=1e-5)


@pytest.mark.parametrize(
    ("label", "value", "low"), [("", 0.74342, 0.41906), ("2", 0.66667, 0.27177)]
)
def test_alphas_interval_is_close_to_an_independent_librarys(label, value, low):
    row = agreement(four_raters()).loc[("alpha", label)]
    assert row["value"] == pytest.approx(value, abs=1e-5)
    assert row["low"] == pytest.approx(low, abs=0.011)


@pytest.mark.parametrize(
    ("kind", "label", "kappa", "low", "high"),
    [
        ("choice", "", 0.55106, 0.37261, 0.72950),
        ("choice", "0", 0.66368, 0.46996, 0.85740),
        ("rating", "", 0.58101, 0.40207, 0.75995),
    ],
)
def test_cohens_kappa_matches_an_independent_library(kind, label, kappa, low, high):
    pairs = aggregate(two_raters(), kind=kind, method="majority").tables["worker_pairs"]
    row = pairs.set_index("label").loc[label]
    assert (row["worker"], row["other"], row["items"]) == ("a", "b", 60)
    assert row["kappa"] == pytest.approx(kappa, abs=1e-5)
    assert (row["low"], row["high"]) == pytest.approx((low, high), abs=0.002)


def test_pairs_are_compared_on_some_items_where_all_would_be_too_many(monkeypatch):
    monkeypatch.setattr(worker_pairs, "_MAX_MEETINGS", 0)
    answers = simulate_choices(items=100, workers=21, answers_per_item=21).answers
    pairs = aggregate(answers, method="majority").tables["worker_pairs"]
    assert set(pairs["items"]) == {5 * len(answers) // (21 * 20 // 2)}


def test_pairs_of_workers_count_the_items_that_they_share():
    answers = simulate_choices(items=300, workers=12, answers_per_item=5).answers
    answers = answers.sample(frac=0.65, random_state=0)
    met = answers.merge(answers, on="item").groupby(["worker_x", "worker_y"]).size()
    expected = {frozenset(pair): n for pair, n in met.items() if pair[0] != pair[1] and n >= 20}
    pairs = aggregate(answers, method="majority").tables["worker_pairs"].query("label == ''")
    found = {frozenset(row[:2]): row[2] for row in pairs[["worker", "other", "items"]].to_numpy()}
    assert found == expected != {}


def plain_alpha(annotations):
    values = annotations.values
    by_item = pd.Series(list(values), dtype=object).groupby(annotations.items).agg(list)

    def distance(labels):
        return sum(1 - values.compare(*pair) for pair in permutations(labels, 2)) / (
            len(labels) - 1
        )

    return 1 - sum(map(distance, by_item)) / distance(list(values))


@pytest.mark.parametrize("kind", KINDS)
def test_alpha_on_each_kinds_distance_matches_its_definition(kind):
    crowd = simulate(kind, items=15, answers_per_item=3)
    found = agreement(crowd.answers, kind).loc[("alpha", ""), "value"]
    assert found == pytest.approx(plain_alpha(crowd.annotations()))


@pytest.mark.parametrize(("items", "answers"), [(150, 3), (5, 90)])
def test_alpha_stays_close_when_there_are_too_many_labels_to_compare_all(items, answers):
    crowd = simulate("number", items=items, workers=100, answers_per_item=answers)
    found = agreement(crowd.answers, "number").loc[("alpha", ""), "value"]
    assert found == pytest.approx(plain_alpha(crowd.annotations()), abs=0.01)


def test_a_class_of_a_multilabel_agrees_as_its_own_yes_or_no_question_would():
    answers = simulate("multilabel", items=40).answers
    alone = agreement(answers.assign(label=answers["label"].str.contains('"a"')))
    within = agreement(answers, "multilabel")
    for measure in ("alpha", "fleiss_kappa", "gwet_ac1"):
        figures = ["value", "low", "high"]
        expected = alone.loc[(measure, ""), figures].tolist()
        assert within.loc[(measure, "a"), figures].tolist() == pytest.approx(expected)


def test_a_few_items_in_perfect_agreement_leave_a_wide_interval():
    answers = table_of((item, worker, item % 2) for item in range(6) for worker in "ab")
    row = agreement(answers).loc[("alpha", "")]
    assert row["value"] == 1
    assert row["low"] < 0.5


def test_there_is_no_agreement_to_report_on_one_label_throughout():
    answers = table_of((item, worker, "cat") for item in range(6) for worker in "ab")
    quality = aggregate(answers, method="majority").record["questions"]["label"]["quality"]
    assert quality["agreement"]["alpha"] is None
