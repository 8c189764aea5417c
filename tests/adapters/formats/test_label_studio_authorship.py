import json

import pytest

import aggregation_hub
from aggregation_hub_adapters.formats.label_studio import bot_annotation_id, to_predictions

MADE, LATER = "2026-03-01T10:00:00.000001Z", "2026-03-01T11:00:00.000000Z"
LEAD, ANA, BEN, BOT = 1, 2, 3, 9


def result(label, result_id="x"):
    value = {"choices": [label]}
    return [
        {"id": result_id, "from_name": "pet", "to_name": "t", "type": "choices", "value": value}
    ]


def by(author, label, result_id="x", **more):
    times = {"created_at": MADE, "updated_at": MADE, "lead_time": 3.0}
    return {"completed_by": author, "result": result(label, result_id), **times, **more}


@pytest.fixture
def read(tmp_path):
    """Aggregates an export whose first task has these annotations, with the lead as reviewer."""

    def aggregate(*annotations, reviewer=str(LEAD)):
        tasks = [
            {"id": 1, "data": {"t": "one"}, "annotations": annotations},
            {"id": 2, "data": {"t": "two"}, "annotations": [by(7, "cat"), by(8, "cat")]},
        ]
        (tmp_path / "export.json").write_text(json.dumps(tasks))
        source = {"use": "files", "with": {"paths": [tmp_path / "export.json"]}}
        review = {"reviewers": [reviewer]}
        return aggregation_hub.run({"source": source, "chain": ["majority"], "review": review})

    return aggregate


def first(run):
    return tuple(run.consensus.set_index("item").loc["1", ["label", "item_status", "answers"]])


def test_a_reviewers_edit_of_an_answer_is_a_decision_and_is_reported(read):
    run = read(by(ANA, "cat"), by(BEN, "dog", updated_by=LEAD, updated_at=LATER))
    assert first(run) == ("dog", "decided", 1)
    assert str(BEN) not in set(run.workers["worker"])
    assert "other than the author has changed 1 annotation" in str(run)


def test_an_annotation_posted_on_someones_behalf_stays_theirs(read):
    run = read(by(ANA, "cat", updated_by=LEAD), by(BEN, "cat", updated_by=LEAD))
    assert first(run) == ("cat", "settled", 2)


def test_an_editor_given_by_id_gets_the_email_that_the_export_shows_elsewhere(read):
    lead, ana = {"id": LEAD, "email": "lead@example.com"}, {"id": ANA, "email": "ana@example.com"}
    edited = by(ana, "dog", updated_by=LEAD, updated_at=LATER)
    run = read(edited, by(lead, "cat", was_cancelled=True), reviewer="lead@example.com")
    assert first(run) == ("dog", "decided", 0)
    assert to_predictions(run, run.dataset.details)["1"]["result"][0]["value"]["choices"] == ["dog"]


@pytest.mark.parametrize(
    ("result_id", "lead_time", "expected"),
    [
        ("hub1-a", None, ("cat", "settled", 2)),
        ("hub1-a", 4.2, ("dog", "decided", 2)),
        ("by a script", None, ("dog", "decided", 2)),
    ],
)
def test_the_bots_annotation_is_a_decision_once_anyone_has_edited_it(
    read, result_id, lead_time, expected
):
    facts = {"unique_id": bot_annotation_id(1), "updated_by": 5, "updated_at": LATER}
    bots = by(BOT, "dog", result_id, lead_time=lead_time, **facts)
    assert first(read(by(ANA, "cat"), by(BEN, "cat"), bots)) == expected


def test_a_reviewers_bulk_copy_of_a_prediction_is_neither_decision_nor_vote(read):
    run = read(by(ANA, "cat"), by(BEN, "cat"), by(LEAD, "dog", lead_time=None, parent_prediction=4))
    assert first(run) == ("cat", "settled", 2)
    assert run.record["dropped"] == {"copied from a prediction in bulk": 1}


def test_members_who_have_left_stay_apart(read):
    run = read(*(by({"id": number, "email": "Deleted"}, "cat") for number in (ANA, BEN)))
    assert first(run) == ("cat", "settled", 2)


def test_only_an_annotation_that_started_from_a_prediction_was_prefilled(read):
    shown = {"id": 4, "result": result("cat")}
    run = read(
        by(ANA, "cat", prediction=shown), by(BEN, "cat", prediction=shown, parent_prediction=4)
    )
    assert list(run.dataset.questions[0].columns["prefill"]) == ["", "cat", "", ""]
