from pathlib import Path

import pandas as pd
import pytest
import yaml

from aggregation_hub.cli import init
from aggregation_hub.spec.drafting import draft_review, with_reviewers


@pytest.fixture
def answers(hub):
    rows = [f"{item},{worker},cat" for item in range(40) for worker in ("ana", "ben")]
    Path("answers.csv").write_text("\n".join(["item,worker,label", *rows, "0,lead,dog"]))


def read_review():
    return yaml.safe_load(Path("hub.yaml").read_text())["review"]


def test_the_first_spec_audits_and_takes_decisions_from_a_reviewer_and_the_queue(hub, answers):
    hub("init", "answers.csv", "--reviewer", "lead")
    hub("run", "hub.yaml")
    queue = pd.read_csv("out/review.csv")
    assert "audit" in set(queue["reason"])

    queue.assign(decision="cat").to_csv("out/review.csv", index=False)
    hub("run", "hub.yaml")
    consensus = pd.read_csv("out/consensus.csv", index_col="item")
    assert set(consensus.index[consensus["item_status"] == "decided"]) == {0, *queue["item"]}
    assert consensus["label"][0] == "dog"


def test_only_a_terminal_is_asked_who_reviews(hub, answers, monkeypatch):
    assert "Nobody reviews yet" in hub("init", "answers.csv", input="lead\n").stdout
    assert read_review()["reviewers"] == []

    Path("hub.yaml").unlink()
    monkeypatch.setattr(init, "_has_terminal", lambda: True)
    hub("init", "answers.csv", input='lead, Jo "#1": x\n')
    assert read_review()["reviewers"] == ["lead", 'Jo "#1": x']


@pytest.mark.parametrize(("items", "share"), [(0, 0.1), (500, 0.1), (3000, 0.033), (10**7, 1e-5)])
def test_the_audit_is_about_a_hundred_items_and_at_most_a_tenth(items, share):
    assert yaml.safe_load(draft_review(items))["review"]["audit"] == share


def test_a_draft_without_a_review_loop_is_given_one():
    assert yaml.safe_load(with_reviewers("version: 1", ["lead"]))["review"]["reviewers"] == ["lead"]
