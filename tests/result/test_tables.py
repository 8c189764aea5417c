import json
from dataclasses import replace

import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate
from aggregation_hub.quality import Assessment
from aggregation_hub.testing import simulate, simulate_choices

EDGES = {
    "one answer": {"items": 1, "answers_per_item": 1},
    "one item": {"items": 1, "answers_per_item": 2},
    "no overlap": {"items": 30, "workers": 1, "answers_per_item": 1},
    "no errors": {"items": 25, "workers": 3, "answers_per_item": 3, "accuracy": (1, 1)},
}


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize("kind", KINDS)
def test_degenerate_crowds_give_every_table_and_accuse_nobody(kind, edge):
    result = aggregate(simulate(kind, **EDGES[edge]).answers, kind=kind, method="majority")
    assert {"review", "label_next", "agreement", "worker_pairs", "confusions"} <= set(result.tables)
    record = json.loads(json.dumps(result.record, allow_nan=False))
    assert record["questions"]["label"]["quality"]["workers"]["flagged"] == 0


@pytest.mark.parametrize("kind", ["choice", "number", "spans"])
def test_no_statistic_depends_on_row_order_or_worker_names(kind):
    answers = simulate(kind, items=80, workers=6, answers_per_item=4).answers
    names = {f"w{n}": f"x{5 - n}" for n in range(6)}
    other = answers.sample(frac=1, random_state=0).replace({"worker": names})
    one, two = (aggregate(each, kind=kind, method="majority").tables for each in (answers, other))
    for name in ("review", "label_next", "agreement", "confusions"):
        pd.testing.assert_frame_equal(one[name], two[name])
    workers = two["workers"].iloc[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        one["workers"].drop(columns="worker"), workers.drop(columns="worker")
    )


def test_the_consensus_does_not_wait_for_agreement_or_flags(monkeypatch):
    for statistic in ("agreement", "worker_columns"):
        monkeypatch.setattr(Assessment, statistic, property(lambda _: pytest.fail("assessed")))
    result = aggregate(
        simulate("preference", items=20).answers, kind="preference", method="majority"
    )
    assert len(result.consensus) == 20
    assert len(result.ranking) > 0
    assert result.groups.empty


def test_the_queues_of_several_questions_are_merged_by_usefulness():
    results = [aggregate(simulate_choices(seed=seed).answers, method="majority") for seed in (1, 2)]
    both = replace(
        results[0],
        questions={name: each.questions["label"] for name, each in zip("ab", results, strict=True)},
    )
    assert len(both.review) == sum(len(each.review) for each in results)
    assert both.review["doubt"].round(6).is_monotonic_decreasing
    assert both.tables["label_next"]["settled"].is_monotonic_increasing


def test_a_methods_table_cannot_replace_the_review_queue():
    result = aggregate(simulate_choices().answers, method="majority")
    question = result.questions["label"]
    consensus = replace(question.consensus, tables={"review": pd.DataFrame({"note": ["mine"]})})
    tables = replace(result, questions={"label": replace(question, consensus=consensus)}).tables
    assert "reason" in tables["review"]
    assert tables["method_review"]["note"].tolist() == ["mine"]
