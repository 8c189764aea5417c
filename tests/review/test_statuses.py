"""One status for each item, from `target`, `max_answers` and `audit`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Context, aggregate, read_answers
from aggregation_hub.engine.chain import run_chain
from aggregation_hub.model.review import ReviewPolicy, ReviewState, Roster
from aggregation_hub.testing import simulate_choices
from aggregation_hub_plugins.choice.majority import Majority


def having(result, *statuses):
    return set(result.consensus["item"][result.consensus["item_status"].isin(statuses)])


def truth_of(crowd, items):
    return pd.DataFrame({"item": list(items), "decision": crowd.truth[list(items)].to_numpy()})


def quality(result):
    return result.record["questions"]["label"]["quality"]


def test_every_list_of_open_items_is_the_same_list(team):
    result = aggregate(team.answers.iloc[150:].sample(frac=0.9, random_state=0), max_answers=3)
    progress, label_next = result.record["progress"], result.tables["label_next"]
    assert progress["needs_answer"] == len(having(result, "needs_answer")) > 0
    assert progress["needs_review"] == len(result.review) > 0
    assert set(result.review["item"]) == having(result, "needs_review")
    unsettled = set(label_next["item"][~label_next["settled"]])
    assert unsettled == having(result, "needs_answer", "needs_review")
    assert str(result).startswith(f"Done: {progress['settled']} of 250 labels")


@pytest.mark.parametrize("target", [0.9, 0.95])
def test_the_settled_are_the_most_sure_items_that_reach_the_target_on_average(team, target):
    table = aggregate(team.answers, method="dawid_skene", target=target).consensus
    settled, rest = (table["confidence"][(table["item_status"] == "settled") == s] for s in (1, 0))
    assert settled.mean() >= target
    if len(rest):
        assert settled.min() > rest.max()
        assert np.append(settled, rest[np.isclose(rest, rest.max())]).mean() < target


def test_an_item_needs_an_answer_only_while_it_is_under_the_limit(team):
    assert not having(aggregate(team.answers, max_answers=3), "needs_answer")
    asking = aggregate(team.answers, max_answers=4)
    assert having(asking, "needs_answer") == having(aggregate(team.answers), "needs_review")


def test_an_item_that_nobody_is_left_to_answer_goes_to_a_reviewer():
    answers = pd.DataFrame({"item": list("xxyy"), "worker": list("abab"), "label": list("pqpq")})
    skip = pd.DataFrame({"item": ["y"], "worker": ["c"]})
    roster = Roster(["a", "b", "c", "lead"], pd.concat([answers, skip]))
    review = ReviewState(ReviewPolicy(reviewers=("lead",), max_answers=5), roster=roster)
    result = run_chain([Majority()], read_answers(answers), Context(), review)
    assert result.statuses.to_dict() == {"x": "needs_answer", "y": "needs_review"}


def test_the_audit_keeps_its_items_as_the_project_grows_and_from_release_to_release():
    items = pd.Index(map(str, range(20_000)), dtype="str")
    audited = items[ReviewPolicy(audit=0.03).are_audited(items)]
    assert len(audited) == pytest.approx(600, abs=60)
    assert list(audited[:4]) == ["44", "65", "126", "131"]
    assert set(audited) < set(items[ReviewPolicy(audit=0.05).are_audited(items)])


@pytest.fixture(scope="module")
def misled():
    """On a fifth of the items, everyone is led to the same wrong label."""
    crowd = simulate_choices(items=1500, workers=6, answers_per_item=4, accuracy=(0.8, 0.9))
    answers = crowd.answers.copy()
    traps = answers["item"].isin(crowd.truth.index[::5])
    answers.loc[traps, "label"] = answers["label"].map({"c0": "c1"}).fillna("c0")
    return crowd, answers


@pytest.mark.parametrize("method", ["auto", "majority"])
def test_an_audit_exposes_mistakes_that_everyone_shares(misled, method):
    crowd, answers = misled
    settings = {"method": method, "target": 0.9, "audit": 0.1}
    unchecked = aggregate(answers, **settings)
    assert len(having(unchecked, "settled")) > 1000
    assert "only the model's opinion" in str(unchecked)

    audit = unchecked.review["item"][unchecked.review["reason"] == "audit"]
    checked = aggregate(answers, decisions=truth_of(crowd, audit), **settings)
    assert len(having(checked, "settled")) < 300
    assert having(checked, "decided") == set(audit)
    accuracy = quality(checked)["cross_validated_accuracy"]
    assert accuracy["items"] == len(audit)
    assert accuracy["low"] < 0.78 < accuracy["high"]


def test_the_hard_end_of_an_audit_measures_nothing(team):
    settings = {"method": "dawid_skene", "audit": 0.4}
    queue = aggregate(team.answers, **settings).review
    audit = queue["item"][queue["reason"] == "audit"]
    hard_end, any_part = audit.head(30), audit.sort_values().head(30)
    result = aggregate(team.answers, decisions=truth_of(team, hard_end), **settings)
    assert quality(result)["cross_validated_accuracy"] is None
    result = aggregate(team.answers, decisions=truth_of(team, any_part), **settings)
    assert quality(result)["cross_validated_accuracy"]["items"] == 30


def test_new_columns_leave_the_items_own_alone(team):
    result = aggregate(team.answers.assign(decision="theirs", item_status="live"), label="label")
    assert set(result.review["decision"]) == {"theirs"}
    assert set(result.review["hub_decision"]) == {""}
    assert set(result.consensus["item_status"]) == {"live"}
    assert set(result.consensus["hub_item_status"]) == {"settled", "needs_review"}


def test_deciding_a_small_teams_whole_queue_reopens_few_items():
    demo = Path(__file__).parents[2] / "examples" / "demo"
    truth = pd.read_csv(demo / "truth.csv", dtype=str).set_index("item")["label"]
    first = aggregate(demo / "export.json")
    second = aggregate(demo / "export.json", decisions=truth[first.review["item"]])
    assert second.record["progress"]["settled"] >= 0.9 * first.record["progress"]["settled"]
