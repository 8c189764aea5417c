"""Files that are easy to read wrongly without a word."""

import gzip
import json

import pandas as pd
import pytest

from aggregation_hub import InputError


def export(*answers):
    """One task, with an annotation for each list of choices."""
    control = {"from_name": "pet", "to_name": "text", "type": "choices"}
    annotations = [
        {"completed_by": user, "result": [control | {"value": {"choices": choices}}]}
        for user, choices in enumerate(answers, 1)
    ]
    return json.dumps([{"id": 1, "data": {"text": "It purrs."}, "annotations": annotations}])


@pytest.mark.parametrize("names", [["C", "C++", "C#"], ["1.11", "11.1", "111"], ["A", "A-", "A+"]])
def test_questions_that_differ_only_in_a_sign_stay_apart(read, names):
    dataset = read(f"item,worker,{','.join(names)}\n1,a,x,y,z\n", label=names)
    assert {q.question: q.values[0] for q in dataset.questions} == dict(
        zip(names, "xyz", strict=True)
    )


def test_one_question_may_be_spelt_otherwise_in_each_file(answers):
    files = {"a.csv": "item,worker,Is it red?\n1,a,y\n", "b.csv": "item,worker,is_it_red\n1,b,n\n"}
    assert sorted(answers(files)) == [("1", "a", "y"), ("1", "b", "n")]


def test_a_worker_whose_column_is_mostly_na_keeps_their_answers(answers):
    rows = "".join(f"{item},1,2,NA\n" for item in range(20))
    found = answers(f"id,Ana,Ben,Cy\n{rows}20,1,2,2\n", wide=True, kind="rating", alias={"NA": ""})
    assert [(item, worker) for item, worker, _ in found if worker == "Cy"] == [("20", "Cy")]


def test_a_column_of_remarks_is_no_worker_for_sharing_na_with_one(answers):
    table = "id,Ana,Ben,why\n1,x,NA,NA\n2,x,x,NA\n3,y,y,blurred\n"
    assert {worker for _, worker, _ in answers(table, wide=True)} == {"Ana", "Ben"}


def test_a_worker_with_words_of_their_own_is_found_through_the_aliases(answers):
    table = "id,Ana,Ben,Cy\n1,cat,cat,C\n2,dog,dog,D\n"
    assert ("2", "Cy", "dog") in answers(table, wide=True, alias={"C": "cat", "D": "dog"})


def test_more_workers_than_labels_in_a_record_are_refused(read):
    records = [{"id": 1, "workers": ["a", "b"], "labels": ["x"]}]
    with pytest.raises(InputError, match='2 in "workers", but 1 in "labels"'):
        read({"a.json": json.dumps(records)})


def test_an_item_without_answers_yet_does_not_spoil_the_others(answers):
    records = [{"id": 1, "answers": [{"worker": "a", "label": "x"}]}, {"id": 2, "answers": []}]
    assert answers({"a.json": json.dumps(records)}) == [("1", "a", "x")]


@pytest.mark.parametrize(
    "files",
    [{"a.csv": "item,worker,label\n1,1,cat|NA\n"}, {"a.json": export(["cat", "NA"])}],
    ids=["table", "export"],
)
def test_an_empty_alias_takes_a_class_out_of_a_list(answers, files):
    assert answers(files, kind="multilabel", alias={"NA": ""}) == [("1", "1", '["cat"]')]


def test_an_alias_holds_for_the_gold_of_an_export_too(read):
    gold = pd.DataFrame({"item": [1], "label": ["Cat"]})
    dataset = read({"a.json": export(["Cat"], ["cat"])}, gold=gold, alias={"Cat": "cat"})
    assert list(dataset.questions[0].gold.values) == ["cat"]


def test_regions_with_unknown_keys_are_not_taken_for_classes_in_silence(read, warnings):
    boxes = json.dumps([{"x1": 1, "y1": 2, "x2": 3, "y2": 4, "label": "car"}])
    read(pd.DataFrame({"item": [1], "worker": "a", "label": boxes}).to_csv(index=False))
    assert any("x, y, width and height" in warning for warning in warnings)


@pytest.mark.parametrize("image", [b"\x89PNG", {"bytes": b"\x89PNG", "path": "cat.png"}])
def test_images_in_parquet_are_left_out_but_bytes_that_are_text_are_read(read, image):
    frame = pd.DataFrame({"item": [1], "worker": "a", "label": [b"cat"], "image": [image]})
    dataset = read({"a.parquet": frame.to_parquet()})
    assert list(dataset.questions[0].values) == ["cat"]
    assert "image" not in dataset.items


def test_mturk_says_when_it_takes_numbered_answers_for_several_items(read):
    batch = "HITId,WorkerId,Input.text1,Input.text2,Answer.Q1,Answer.Q2\nH,A,x,y,yes,no\n"
    assert "2 items in each HIT" in read(batch).description


def test_a_timestamp_too_large_for_a_float_is_unknown(answers):
    assert answers(f"item,worker,label,timestamp\n1,a,x,{'9' * 400}\n") == [("1", "a", "x")]


def test_a_worker_is_named_without_the_endings_in_any_case(answers):
    files = {"ANA.CSV.GZ": gzip.compress(b"item,label\n1,x\n")}
    assert answers(files, worker_from_file=True) == [("1", "ANA", "x")]
