"""auto with models among the workers, on simulated tickets whose true topic is known."""

import pandas as pd
import pytest

from aggregation_hub import aggregate
from examples.tickets.simulate import PEOPLE, answers, tickets

TICKETS = tickets(600)
TRUTH = TICKETS.set_index("item")["topic"]
CHECKED, REST = TICKETS[:120], TICKETS["item"][120:]


def alike_models(given, prefix="model:"):
    """Three models that give the very same answers."""
    return pd.concat(given.assign(worker=f"{prefix}{name}") for name in "abc")


def people(table=CHECKED, accuracy=1.0):
    return pd.concat(answers(table, name, accuracy) for name in PEOPLE[:2])


def consensus(*given, **options):
    return aggregate(pd.concat(given), **options).consensus.set_index("item")


@pytest.mark.parametrize("checked", [5, 600])
def test_three_models_do_not_overrule_two_people_who_agree(checked):
    truthful = answers(TICKETS, "model", 1.0)
    models = alike_models(truthful.assign(label=truthful["label"].mask(TICKETS.index < 3, "spam")))
    table = consensus(models, people(TICKETS[:checked]))
    assert table["label"][TRUTH.index[:3]].tolist() == TRUTH[:3].tolist()


def test_models_that_err_together_are_only_as_sure_as_people_found_them_right():
    given = answers(TICKETS, "model", 0.5)
    table = consensus(alike_models(given), people()).loc[REST]
    found_right = (given["label"] == TICKETS["topic"])[CHECKED.index].mean()
    assert table["confidence"].mean() == pytest.approx(found_right, abs=0.05)
    assert (table["item_status"] == "settled").mean() < 0.1


def test_a_label_that_the_models_always_mistake_is_put_right():
    swapped = answers(TICKETS, "model", 1.0).replace({"bug": "delivery", "delivery": "bug"})
    table = consensus(alike_models(swapped), people()).loc[REST]
    assert table["label"].tolist() == TRUTH[REST].tolist()


def test_a_worker_who_is_named_as_a_model_is_treated_as_one():
    given = answers(TICKETS, "model", 0.6)
    named = consensus(alike_models(given, "llm-"), people(), models=["llm-a", "LLM-b", "llm-c"])
    prefixed = consensus(alike_models(given), people())
    assert named["confidence"].tolist() == pytest.approx(prefixed["confidence"].tolist(), abs=1e-3)


def test_a_misspelt_model_is_reported():
    result = aggregate(people(), models="anna", method="majority")
    assert 'The model "anna" has no answers. Did you mean "ana"?' in result.warnings


@pytest.mark.slow
def test_without_people_nothing_settles_until_the_random_sample_is_decided():
    models = alike_models(answers(TICKETS, "model", 0.98))
    first = aggregate(models)
    assert set(first.consensus["item_status"]) == {"needs_review"}
    assert "is unchecked" in " ".join(first.warnings)
    sample = first.review[first.review["reason"] == "audit"]
    assert 75 < len(sample) < 125
    assert sample.index.tolist() == list(range(len(sample)))

    second = aggregate(models, decisions=sample.assign(decision=sample["item"].map(TRUTH)))
    assert "is unchecked" not in " ".join(second.warnings)
    assert (second.consensus["item_status"] == "settled").sum() > 400
    assert second.tables["label_shares"]["sample"].tolist() == [len(sample)] * 3


def test_people_are_asked_only_where_checked_models_disagree():
    models = [answers(TICKETS, f"model:{name}", 0.8) for name in "ab"]
    statuses = consensus(*models, people(), max_answers=3)["item_status"][REST]
    agree = (models[0]["label"] == models[1]["label"])[REST.index].to_numpy()
    assert set(statuses[agree]) == {"settled"}
    assert (statuses[~agree] == "needs_answer").mean() > 0.3


@pytest.mark.slow
def test_the_content_helps_weak_models():
    given = answers(TICKETS, "model:weak", 0.3), people()
    plain = consensus(*given).loc[REST]
    informed = consensus(*given, items=TICKETS[["item", "text"]], content="text").loc[REST]
    assert (informed["label"] == TRUTH[REST]).mean() > (plain["label"] == TRUTH[REST]).mean() + 0.2
