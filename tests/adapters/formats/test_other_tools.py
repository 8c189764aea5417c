"""The exports of doccano, Argilla, Prodigy, Zooniverse, Qualtrics, CVAT and COCO."""

import csv
import io
import json
from pathlib import Path

import pytest

from aggregation_hub import InputError

EXPORTS = Path(__file__).parents[2] / "data" / "exports"
PER, LOC = {"start": 0, "end": 6, "label": "PER"}, {"start": 17, "end": 21, "label": "LOC"}


def labels(dataset):
    """Each question's kind and its labels in JSON form, in the order of items and workers."""
    return {q.question: (q.kind, list(map(q.values.to_json, q.values))) for q in dataset.questions}


def export(name):
    return {Path(name).name: (EXPORTS / name).read_bytes()}


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("form", ["csv", "json", "jsonl"])
def test_doccanos_archive_has_a_worker_for_each_member_who_labelled(answers, form):
    assert answers(export(f"doccano/classes_{form}.zip")) == [
        ("1", "ana", "cat"),
        ("1", "ben", "dog"),
        ("2", "ana", "dog"),
        ("2", "ben", "dog"),
        ("3", "ana", "cat"),
    ]


@pytest.mark.parametrize(
    ("name", "kind", "label"),
    [
        ("spans", "spans", [PER, LOC]),
        ("relations", "spans", [PER | {"relations": [{"to": 1, "label": "goes_to"}]}, LOC]),
        ("boxes", "boxes", [{"x": 1, "y": 2, "width": 30, "height": 40, "label": "hen"}]),
        ("polygons", "masks", [{"points": [[0, 0], [9, 0], [9, 9]], "label": "hen"}]),
    ],
)
def test_doccanos_regions_are_read_as_their_kind(read, name, kind, label):
    ((found, given),) = labels(read(export(f"doccano/{name}.zip"))).values()
    assert (found, given[:2]) == (kind, [label, label])


def test_early_doccano_names_the_user_of_each_span(answers):
    spans = [{"label": 5, "start_offset": n, "end_offset": n + 1, "user": n % 2} for n in (0, 1, 2)]
    record = {"id": 1, "annotations": spans, "annotation_approver": None}
    found = answers({"a.jsonl": json.dumps(record)})
    assert [(worker, len(json.loads(label))) for _, worker, label in found] == [("0", 2), ("1", 1)]


def test_a_doccano_member_who_stopped_early_is_noticed(read, warnings):
    def file(done):
        records = ({"id": n, "text": "Hi", "label": ["a", "b"] * (n < done)} for n in range(6))
        return "\n".join(json.dumps(record | {"Comments": []}) for record in records)

    files = {"ana.jsonl": file(6), "ben.jsonl": file(2)}
    read(files)
    assert ['"ben" marked nothing on 4 items' in warning for warning in warnings] == [True]
    assert len(read(files, alias={"[]": ""}).questions[0]) == 8


@pytest.mark.parametrize("name", ["flat.json", "hub.parquet"])
def test_argillas_questions_each_get_their_kind_without_drafts_or_suggestions(read, name):
    dataset = read(export(f"argilla/{name}"))
    assert labels(dataset) == {
        "names": ("spans", [[PER | {"end": end}] for end in (3, 3, 2, 2)]),
        "order": ("ranking", [["a", "b"], ["b", "a"], ["a", "b"], ["a", "b"]]),
        "pet": ("choice", ["cat", "dog", "dog", "dog"]),
        "stars": ("rating", [4, 5, 1, 2]),
        "tags": ("multilabel", [["soft"], ["loud", "soft"], ["loud"], ["loud"]]),
    }
    assert (dataset.dropped, list(dataset.items)) == ({"draft": 5}, ["text", "source"])


def test_argillas_nested_form_does_not_show_drafts_and_says_so(read, warnings):
    dataset = read(export("argilla/records.json"), label="pet")
    assert labels(dataset) == {"pet": ("choice", ["cat", "dog", "dog", "dog", "cat"])}
    assert any("drafts" in warning for warning in warnings)


def prodigy(*tasks):
    shared = {"text": "Ysolde sailed to Varn.", "_input_hash": 1, "answer": "accept"}
    lines = (shared | {"_session_id": f"w{n}", "_task_hash": n} | t for n, t in enumerate(tasks))
    return {"a.jsonl": "\n".join(map(json.dumps, lines))}


def test_prodigys_spans_meet_on_the_text_whatever_was_suggested(read):
    view = {"_view_id": "ner_manual", "tokens": [{"text": "Ysolde", "id": 0}]}
    dataset = read(prodigy(view | {"spans": [PER]}, view, view | {"answer": "reject"}))
    assert labels(dataset) == {"spans": ("spans", [[PER], []])}
    assert (dataset.questions[0].item_count, dataset.dropped) == (1, {"rejected": 1})


def test_prodigys_yes_or_no_is_about_the_suggestion_and_not_the_text(answers):
    tasks = ({"label": "A"}, {"label": "B", "answer": "reject"})
    assert answers(prodigy(*tasks)) == [("0", "w0", "accept"), ("1", "w1", "reject")]


def test_prodigys_blocks_may_mark_an_image(read):
    box = {"x": 1, "y": 2, "width": 3, "height": 4, "label": "hen"}
    dataset = read(prodigy({"_view_id": "blocks", "image": "a.jpg", "spans": [box]}))
    assert labels(dataset) == {"spans": ("boxes", [[box]])}


def test_prodigy_tasks_that_were_all_accepted_may_have_another_answer(read, warnings):
    read(prodigy({"caption": "A hen."}, {"caption": "Hens."}))
    assert 'Every answer is "accept"' in warnings[0]


def zooniverse(*classifications):
    header = ["user_name", "workflow_id", "gold_standard", "annotations", "subject_data"]
    rows = (
        [f"w{n}", workflow, gold, json.dumps(tasks), '{"9": {"retired": null, "file": "a.jpg"}}']
        for n, (workflow, gold, tasks) in enumerate(classifications)
    )
    return as_csv(header, *rows)


def test_zooniverses_tasks_are_questions_of_their_own_kinds(read):
    hen = {"tool": 0, "tool_label": "hen", "x": 1, "y": 2}
    tasks = [
        {"task": "T0", "value": "![icon](https://example.org/a.png =60x) Yes"},
        {"task": "T1", "value": [{"task": "T2", "value": ["b", "a"]}]},
        {"task": "T3", "value": [{"choice": "FOX", "answers": {"HOWMANY": "1"}}]},
        {"task": "T4", "value": [hen]},
        {"task": "T5", "value": [hen | {"width": 3, "height": 4}]},
        {"task": "T6", "value": [{"select_label": "State", "value": "x1", "label": "Ohio"}]},
    ]
    dataset = read(zooniverse((1, "true", tasks)), ground_truth=True)
    assert labels(dataset) == {
        "T0": ("choice", ["Yes"]),
        "T2": ("multilabel", [["a", "b"]]),
        "T3": ("choice", ["FOX"]),
        "T4": ("points", [[{"x": 1, "y": 2, "label": "hen"}]]),
        "T5": ("boxes", [[{"x": 1, "y": 2, "width": 3, "height": 4, "label": "hen"}]]),
        "T6": ("choice", ["Ohio"]),
    }
    assert list(dataset.questions[0].gold.values) == ["Yes"]
    assert dataset.items.to_dict("index") == {"9": {"file": "a.jpg"}}


def test_a_zooniverse_task_has_a_question_for_each_shape_that_its_tools_draw(read):
    point = {"tool_label": "hen", "x": 1, "y": 2}
    line = {"tool_label": "perch", "x1": 1, "y1": 2, "x2": 3, "y2": 4}
    drawn = [[point], [point | {"width": 3, "height": 4}]]
    tasks = ([{"task": "T0", "value": marks}, {"task": "T1", "value": [line]}] for marks in drawn)
    dataset = read(zooniverse(*((1, "", each) for each in tasks)))
    assert labels(dataset) == {
        "T0 boxes": ("boxes", [[], [{"x": 1, "y": 2, "width": 3, "height": 4, "label": "hen"}]]),
        "T0 points": ("points", [[{"x": 1, "y": 2, "label": "hen"}], []]),
    }
    assert dataset.dropped == {"drawn with a tool that is not read": 2}


def test_zooniverses_columns_may_have_been_removed_or_retyped(answers):
    row = ["ana", 1, json.dumps([{"task": "T0", "value": "Yes"}]), 9]
    text = as_csv(["User Id", "WORKFLOW_ID", "Annotations", "subject_ids"], row)
    assert answers(text) == [("9", "ana", "Yes")]


def test_zooniverses_workflows_do_not_share_their_tasks(read):
    text = zooniverse(*((n, "", [{"task": "T0", "value": "Yes"}]) for n in (1, 2)))
    assert list(labels(read(text))) == ["1/T0", "2/T0"]


def qualtrics(import_ids, *rows):
    import_ids = {"ResponseId": "_recordId"} | import_ids
    third = [json.dumps({"ImportId": each}) for each in import_ids.values()]
    responses = ([f"R{n}", *row] for n, row in enumerate(rows))
    return as_csv(list(import_ids), [f"About {name}" for name in import_ids], third, *responses)


def test_qualtrics_consent_timers_and_embedded_data_are_no_items(answers, warnings):
    columns = {"Q1": "QID1", "Q2": "QID2", "Q3": "QID3", "T_Page Submit": "QID4_PAGE_SUBMIT"}
    text = qualtrics(columns | {"arm": "arm"}, ["I agree", "Yes", "Yes", "2.5", "Yes"])
    assert answers(text) == [("Q2", "R0", "Yes"), ("Q3", "R0", "Yes")]
    assert 'Left out "Q1"' in warnings[0]


@pytest.mark.parametrize(
    ("names", "label"),
    [(["1_Q1", "1_Q2", "2_Q1", "2_Q2"], ()), (["Q1_1", "Q2_1", "Q1_2", "Q2_2"], ("Q1", "Q2"))],
)
def test_a_qualtrics_loop_or_matrix_asks_each_question_of_each_item(read, names, label):
    dataset = read(qualtrics({name: f"QID{name}" for name in names}, "abcd"), label=label)
    assert labels(dataset) == {"Q1": ("choice", ["a", "c"]), "Q2": ("choice", ["b", "d"])}


def test_qualtrics_questions_on_the_respondent_are_no_items_even_as_numbers(answers, warnings):
    text = qualtrics({"consent": "QID1", "Gender": "QID2", "Q3": "QID3", "Q4": "QID4"}, "1111")
    assert answers(text) == [("Q3", "R0", "1"), ("Q4", "R0", "1")]
    assert 'Left out "consent" and "Gender"' in warnings[0]


def test_a_qualtrics_response_may_be_about_one_item(answers):
    text = qualtrics({"Status": "status", "Q1": "QID1", "photo": "photo"}, "0xp", "1yp")
    assert answers(text, item="photo", label="Q1") == [("p", "R0", "x")]


def test_early_qualtrics_names_its_own_columns_in_the_second_row(answers):
    text = "V1,V8,Q1,Q2\nResponseID,StartDate,Is it?,And this?\nR0,2014-01-01,1,1\n"
    assert answers(text) == [("Q1", "R0", "1"), ("Q2", "R0", "1")]


def cvat(shapes):
    images = f'<image name="a.jpg" width="4" height="3">{shapes}</image>'
    return f'<?xml version="1.0"?><annotations><version>1.1</version>{images}</annotations>'


@pytest.mark.parametrize(
    ("shape", "kind", "region"),
    [
        (
            'box xtl="0" ytl="1" xbr="4" ybr="3" rotation="90"',
            "boxes",
            {"x": 3, "y": 0, "width": 4, "height": 2, "rotation": 90},
        ),
        ('polygon points="0,0;2.5,0;2,2"', "masks", {"points": [[0, 0], [2.5, 0], [2, 2]]}),
        ('points points="1.5,2"', "points", {"x": 1.5, "y": 2}),
        (
            # The rows .# and ## and #. start in the second of four columns.
            'mask rle="1, 4, 1" left="1" top="0" width="2" height="3"',
            "masks",
            {"rle": {"size": [3, 4], "counts": [4, 4, 4]}},
        ),
    ],
)
def test_cvats_shapes_keep_their_place(read, shape, kind, region):
    dataset = read({"ana.xml": cvat(f'<{shape} label="hen"/>')})
    assert labels(dataset) == {kind: (kind, [[region | {"label": "hen"}]])}


def test_a_cvat_shape_that_cannot_be_read_costs_only_itself(read):
    box = '<box label="hen" xtl="0" ytl="0" xbr="1" ybr="1"><attribute name="age">old</attribute>'
    dataset = read({"ana.xml": cvat(f'{box}</box><box label="hen"/><cuboid label="hen"/>')})
    (question,) = dataset.questions
    assert [region.choices for region in question.values[0]] == [(("age", ("old",)),)]
    assert (dataset.dropped, question.dropped) == ({"drawn as a cuboid": 1}, {"broken region": 1})


def test_a_folder_of_cvat_exports_has_a_worker_for_each(answers):
    files = {f"team/{name}.xml": cvat('<tag label="day"/>') for name in ("ana", "ben")}
    assert answers(files, paths="team") == [("a.jpg", "ana", "day"), ("a.jpg", "ben", "day")]


def coco(annotation, names=("a.jpg", "b.jpg")):
    document = {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "categories": [{"id": 3, "name": "hen", "keypoints": ["beak", "tail"]}],
        "annotations": [{"image_id": 0, "category_id": 3} | annotation],
    }
    return {"ana.json": json.dumps(document)}


def test_a_coco_region_of_an_unlisted_category_costs_only_itself(read, warnings):
    files = coco({"bbox": [0, 0, 2, 2]})
    document = json.loads(files["ana.json"])
    document["annotations"].append(document["annotations"][0] | {"category_id": 7})
    box = {"x": 0, "y": 0, "width": 2, "height": 2, "label": "hen"}
    assert labels(read({"ana.json": json.dumps(document)})) == {"boxes": ("boxes", [[box], []])}
    assert any("category is not listed" in warning for warning in warnings)


def test_coco_has_a_question_for_each_shape_and_an_empty_image_is_an_answer(read):
    annotation = {
        "bbox": [0, 0, 2, 2],
        "segmentation": [[0, 0, 2, 0, 2, 2]],
        "keypoints": [1, 1, 2, 0, 0, 0],
    }
    assert labels(read(coco(annotation))) == {
        "boxes": ("boxes", [[{"x": 0, "y": 0, "width": 2, "height": 2, "label": "hen"}], []]),
        "masks": ("masks", [[{"points": [[0, 0], [2, 0], [2, 2]], "label": "hen"}], []]),
        "points": ("points", [[{"x": 1, "y": 1, "label": "beak"}], []]),
    }
    assert list(labels(read(coco(annotation), kind="masks"))) == ["masks"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (coco({"bbox": [0, 0, 1, 1]}, names=["a.jpg", "a.jpg"]), "listed twice"),
        (coco({"image_id": 7}), "not listed"),
        ({"a.xml": "<annotations><track/></annotations>"}, "CVAT for images"),
        ({"a.xml": cvat("")[:-9]}, "not valid XML"),
        ({"a.xml": "<View/>"}, "--config"),
        ({"a.zip": b"PK\x03\x04"}, "damaged"),
    ],
)
def test_an_export_that_cannot_be_read_is_refused_with_the_reason(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)
