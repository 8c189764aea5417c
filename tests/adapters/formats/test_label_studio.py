import json
from pathlib import Path

import pytest
from label_studio_sdk.label_interface import LabelInterface

from aggregation_hub import InputError, Question, aggregate
from aggregation_hub_adapters.formats.label_studio import (
    BOT_EMAIL,
    MODEL_VERSION,
    Project,
    Reading,
    bot_annotation_id,
    parse_config,
    read_projects,
    to_predictions,
)

SAMPLES = Path(__file__).parents[2] / "data" / "label_studio"
KINDS = {
    "choices_multiple": ["multilabel"],
    "choices_single": ["choice"],
    "column_clash": ["choice"],
    "ner_labels": ["spans"],
    "number": ["number"],
    "pairwise": ["preference"],
    "per_region_choices": ["spans"],
    "rating": ["rating"],
    "rectangle_labels": ["boxes"],
    "similarity_pairs": ["choice"],
    "taxonomy": ["taxonomy"],
    "textarea": ["text"],
    "two_controls": ["choice", "multilabel"],
}
MORE_KINDS = {
    "audio_labels": {"segment": "segments"},
    "brush_labels": {"mask": "masks"},
    "conditional": {"complaint": "choice", "reason": "choice", "topic": "taxonomy"},
    "datetime": {"sent": "choice", "due": "choice"},
    "ellipse_labels": {"oval": "masks"},
    "hypertext_labels": {"part": "spans"},
    "keypoint_labels": {"point": "points"},
    "ocr": {"box": "boxes"},
    "paragraph_labels": {"act": "spans"},
    "polygon_labels": {"shape": "masks"},
    "ranker": {"rank": "ranking", "pick": "ranking"},
    "relations": {"entity": "spans"},
    "timeline_labels": {"action": "segments"},
    "timeseries_labels": {"event": "segments"},
    "video_rectangles": {"track": "tracks"},
}
"""Samples of four tasks by three annotators."""
PETS = """<View><Text name="t" value="$text"/><Choices name="pet" toName="t">
  <Choice value="A cat" alias="cat"/><Choice value="dog"/></Choices>{}</View>"""


def sample(name):
    folder = SAMPLES / name
    return json.loads((folder / "export.json").read_bytes()), (folder / "config.xml").read_text(
        "utf-8"
    )


def picks(*choices):
    return [
        {"from_name": "pet", "to_name": "t", "type": "choices", "value": {"choices": [*choices]}}
    ]


def vote(user, *choices, **more):
    return {"completed_by": user, "result": picks(*choices), **more}


def task(*annotations, id=1, text="Hi", **more):
    return {"id": id, "data": {"text": text}, "annotations": annotations, **more}


def read(tasks, xml=None, warn=lambda _: None, **reading):
    project = Project("1", iter(tasks), xml and parse_config(xml))
    return read_projects([project], Reading(**reading), "a project", warn)


def rows(annotations, *columns):
    return annotations.to_frame()[list(columns or ("worker", "label"))].to_numpy().tolist()


@pytest.mark.parametrize("name", KINDS)
def test_an_export_reads_the_same_with_and_without_its_config(name):
    tasks, xml = sample(name)
    told, inferred = read(tasks, xml), read(tasks)
    assert [each.kind for each in told.questions] == KINDS[name]
    assert list(map(rows, told.questions)) == list(map(rows, inferred.questions))
    # Of 24 annotations, two are skips, one is a repeat, and one is empty.
    assert told.dropped == {"skipped": 2}
    assert len(told.questions[0]) == (21 if told.questions[0].values.can_be_empty else 20)


@pytest.mark.parametrize("name", KINDS)
def test_predictions_pass_label_studios_validation_and_read_back_as_the_consensus(name):
    tasks, xml = sample(name)
    folder = SAMPLES / name
    result = aggregate(folder / "export.json", config=folder / "config.xml", method="majority")
    predictions = to_predictions(result, parse_config(xml))
    assert len(predictions) == 7
    interface = LabelInterface(xml)
    for prediction in predictions.values():
        assert not interface.validate_prediction(prediction, return_errors=True)
    data = {str(each["id"]): each["data"] for each in tasks}
    accepted = [
        {"id": item, "data": data[item], "annotations": [{"lead_time": 1, **prediction}]}
        for item, prediction in predictions.items()
    ]
    for annotations in read(accepted, xml).questions:
        values = result.questions[annotations.question].consensus.values
        for label, original in zip(annotations.values, values, strict=True):
            assert values.compare(label, original) == pytest.approx(1)


@pytest.mark.parametrize("name", MORE_KINDS)
def test_the_other_controls_read_the_same_with_and_without_their_config(name):
    tasks, xml = sample(name)
    told, inferred = read(tasks, xml), read(tasks)
    assert {each.question: each.kind for each in told.questions} == MORE_KINDS[name]
    assert {each.question: rows(each) for each in told.questions} == {
        each.question: rows(each) for each in inferred.questions
    }
    assert not any("broken region" in each.dropped for each in told.questions)


@pytest.mark.parametrize("method", ["majority", "auto"])
@pytest.mark.parametrize("name", MORE_KINDS)
def test_every_control_that_annotators_used_is_in_the_predictions(name, method):
    tasks, xml = sample(name)
    result = aggregate(
        SAMPLES / name / "export.json", config=SAMPLES / name / "config.xml", method=method
    )
    predictions = to_predictions(result, parse_config(xml))

    def controls(holders):
        return {(each.get("from_name"), each["type"]) for one in holders for each in one["result"]}

    annotations = (annotation for task in tasks for annotation in task["annotations"])
    assert controls(predictions.values()) == controls(annotations)
    accepted = [
        each | {"annotations": [{"lead_time": 1, **predictions[str(each["id"])]}]} for each in tasks
    ]
    for again in read(accepted, xml).questions:
        values = result.questions[again.question].consensus.values
        for label, original in zip(again.values, values, strict=True):
            assert values.compare(label, original) == pytest.approx(1, abs=1e-3)


def test_a_region_keeps_its_own_choices():
    (annotations,) = read(*sample("per_region_choices")).questions
    assert [(span.end, span.choices) for span in annotations.values[0]] == [
        (3, (("tone", ("Positive",)),)),
        (25, (("tone", ("Négatif",)),)),
    ]


def test_a_two_choice_control_can_be_a_similarity():
    questions = {"similar": Question("similarity")}
    (annotations,) = read(*sample("similarity_pairs"), questions=questions).questions
    pairs = annotations.pairs
    assert annotations.item_ids[0] == "5261"
    assert list(pairs.member_ids[[pairs.left[0], pairs.right[0]]]) == ["red mug", "crimson cup"]


def test_a_kind_that_fits_no_answer_is_refused():
    with pytest.raises(InputError, match="do not fit the kind number"):
        read([task(vote(1, "cat"))], questions={"pet": Question("number")})


def test_an_unsupported_control_is_named_and_the_others_are_read():
    curve = {"from_name": "mask", "type": "vectorlabels", "value": {"vertices": []}}
    tasks = [task({"completed_by": 1, "result": [curve, *picks("dog")]})]
    for xml in (None, PETS.format('<VectorLabels name="mask" toName="t"/>')):
        warnings = []
        assert rows(read(tasks, xml, warnings.append).questions[0]) == [["1", "dog"]]
        assert 'control "mask"' in warnings[0]


def test_answers_that_the_config_does_not_allow_are_dropped_and_counted():
    broken = {"completed_by": 4, "result": [picks()[0] | {"value": {}}]}
    tasks = [task(vote(1, "A cat"), vote(2, "emu"), vote(3, "cat", "dog"), broken)]
    warnings = []
    (annotations,) = read(tasks, PETS.format(""), warnings.append).questions
    assert '"emu" (1)' in warnings[0]
    assert rows(annotations) == [["1", "cat"]]
    assert list(annotations.dropped.values()) == [1, 1, 1]


def test_the_shape_from_before_release_1_is_read():
    old = [vote(None, "dog", created_at=1600000900), vote(None, "cat", created_at=1600000000)]
    dataset = read([{"id": 0, "data": {}, "completions": [*old, {"skipped": True}]}])
    assert rows(dataset.questions[0], "item", "label") == [["0", "dog"]]
    assert dataset.dropped == {"skipped": 1}


def test_the_hubs_own_writes_are_neither_votes_nor_data():
    ours = [picks("cat")[0] | {"id": "hub1-0"}]
    tasks = [
        task(
            vote(1, "cat", unique_id=bot_annotation_id(1)),
            vote(2, "cat"),
            {"completed_by": 3, "result": ours},
            {"completed_by": 4, "result": ours, "lead_time": 2.0},
            data={"text": "Hi", "hub_consensus_pet": "cat"},
        )
    ]
    dataset = read(tasks, emails={2: BOT_EMAIL, 4: "ana@example.com"})
    assert rows(dataset.questions[0]) == [["ana@example.com", "cat"]]
    assert list(dataset.items) == ["text"]


def test_other_models_are_ignored_or_scored_or_vote():
    models = [{"id": 5, "model_version": "llm", "result": picks("dog")}]
    models.append({"id": 6, "model_version": MODEL_VERSION, "result": picks("cat")})
    tasks = [task(vote(1, "cat", parent_prediction=5), predictions=models)]
    ignored, scored, voting = (read(tasks, predictions=use) for use in ("ignore", "score", "vote"))
    assert rows(ignored.questions[0], "label", "prefill") == [["cat", "dog"]]
    assert rows(scored.questions[0]) == [["1", "cat"]]
    assert rows(scored.predictions[0]) == [["model:llm", "dog"]]
    assert rows(voting.questions[0]) == [["1", "cat"], ["model:llm", "dog"]]
    assert not ignored.predictions


def test_ground_truth_is_gold_on_request_and_then_has_no_vote():
    tasks = [task(vote(1, "cat"), vote(2, "dog", ground_truth=True))]
    assert len(read(tasks).questions[0].gold) == 0
    (annotations,) = read(tasks, ground_truth=True).questions
    assert (rows(annotations), list(annotations.gold.values)) == ([["1", "cat"]], ["dog"])


def test_ground_truth_on_every_annotation_is_doubted():
    warnings = []
    tasks = [task(vote(1, "cat", ground_truth=True), vote(2, "dog", ground_truth=True))]
    (annotations,) = read(tasks, warn=warnings.append, ground_truth=True).questions
    assert (len(annotations), len(annotations.gold)) == (2, 0)
    assert "Most annotations" in warnings[0]


def test_joined_projects_share_items_and_keep_every_tasks_origin():
    projects = [
        Project("1", [task(vote(1, "cat"), id=1), task(id=2, text="Bye")]),
        Project("2", [task(vote(2, "dog"), id=7), task(vote(2, "dog"), id=8, text="")]),
    ]
    dataset = read_projects(projects, Reading(join_on="text"), "projects", print)
    assert rows(dataset.questions[0], "item", "label") == [["Hi", "cat"], ["Hi", "dog"]]
    assert dataset.origins.loc["Hi"].to_numpy().tolist() == [["1", 1], ["2", 7]]
    assert dataset.dropped == {"without text": 1}


def test_a_project_without_tasks_has_empty_questions():
    assert [len(each) for each in read([], sample("two_controls")[1]).questions] == [0, 0]
