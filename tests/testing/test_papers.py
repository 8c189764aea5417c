import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import read_answers
from aggregation_hub.testing import simulate_exam, simulate_pairs
from benchmarks import dwmv_paper
from benchmarks.grouping import adjusted_rand_index

EXAMPLES = Path(__file__).parents[2] / "examples" / "papers"


def test_simulated_workers_err_on_pairs_at_their_planted_rates():
    crowd = simulate_pairs(members=200, false_positive=0.1, false_negative=0.5, coverage=0.4)
    answers = crowd.answers
    alike = answers["left"].map(crowd.groups) == answers["right"].map(crowd.groups)
    rates = ((answers["label"] == "same") != alike).groupby([alike, answers["worker"]]).mean()
    assert rates[False].to_numpy() == pytest.approx(crowd.false_positive_rates, abs=0.02)
    assert rates[True].to_numpy() == pytest.approx(crowd.false_negative_rates, abs=0.04)
    assert len(answers) == pytest.approx(10 * 0.4 * 19_900, rel=0.02)


def test_simulated_pairs_are_the_same_as_a_table_and_as_annotations():
    crowd = simulate_pairs(members=30, coverage=0.01)
    direct, read = crowd.annotations(), read_answers(crowd.answers, kind="similarity")
    assert list(direct.pairs.member_ids) == list(read.pairs.member_ids) == list(crowd.groups.index)
    rows = (each.to_frame()[["item", "worker", "label"]] for each in (direct, read))
    assert sorted(next(rows).to_numpy().tolist()) == sorted(next(rows).to_numpy().tolist())


@pytest.mark.parametrize(("difficulty", "accuracy"), [(-20, 1), (20, 1 / 8)])
def test_an_easy_exam_is_known_and_a_hard_one_is_guessed(difficulty, accuracy):
    answers, truth = (crowd := simulate_exam(items=500, difficulty=difficulty)).answers, crowd.truth
    right = answers["label"] == answers["item"].map(truth)
    assert right.mean() == pytest.approx(accuracy, abs=0.02)


def test_the_study_scores_groups_over_pairs():
    # Of six pairs, three are together and two are alike. One is both, and three are wrong.
    scores = dwmv_paper.pair_scores(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]))
    assert scores == pytest.approx((3 / 6, 1 / 3, 1 / 2))


def test_the_study_covers_table_1():
    sizes = [len(values) for values in (*dwmv_paper.CROWDS.values(), dwmv_paper.THRESHOLDS)]
    assert sizes == [4, 5, 5, 5, 5, 3]


def test_the_example_of_each_paper_finds_the_planted_truth(hub):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "out"))
    hub("run", "dwmv.yaml")
    found, truth = (
        pd.read_csv(name)["group"] for name in ("out/dwmv/groups.csv", "pairs_truth.csv")
    )
    assert adjusted_rand_index(found, truth) > 0.9
    hub("run", "deepagg.yaml")
    found, truth = (
        pd.read_csv(name)["label"] for name in ("out/deepagg/consensus.csv", "exam_key.csv")
    )
    assert (found == truth).mean() >= 0.8
