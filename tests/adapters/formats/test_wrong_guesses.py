"""Tables whose names, headers or values invite a wrong guess."""

import json

import pandas as pd
import pytest

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.loading import read_table

ANSWERS = [("1", "a", "cat"), ("1", "b", "dog"), ("2", "a", "dog"), ("2", "b", "dog")]


def as_lines(*records):
    return {"a.jsonl": "\n".join(map(json.dumps, records))}


def told(warnings, words):
    return any(words in warning for warning in warnings)


@pytest.mark.parametrize(
    "shown",
    [
        {"options": [{"id": "x", "label": "X"}, {"id": "y", "label": "Y"}]},
        {"passages": [{"id": "p", "text": "Hi"}, {"id": "q", "text": "Oh"}]},
        {"dialogue": [{"user": "x", "text": "Hi"}, {"user": "y", "text": "Oh"}]},
        {"comments": [{"annotator": "x", "text": "Hard."}]},
    ],
    ids=lambda shown: next(iter(shown)),
)
def test_a_list_that_workers_were_shown_is_not_their_answers(answers, shown):
    records = ({"item": i, "worker": w, "label": label} | shown for i, w, label in ANSWERS)
    assert answers(as_lines(*records)) == ANSWERS


def test_records_without_an_id_are_told_apart_even_if_their_texts_are_equal(answers):
    record = {"text": "Hi", "annotators": ["a", "b"]}
    records = (record | {"labels": labels} for labels in (["cat", "dog"], ["dog", "dog"]))
    assert answers(as_lines(*records)) == ANSWERS


def test_a_flag_may_name_a_field_of_an_object(answers):
    records = [{"item": i, "worker": w, "label": {"pet": x, "sure": 1}} for i, w, x in ANSWERS]
    with pytest.raises(InputError, match=r'JSON objects.*--label "label\.pet"'):
        answers(as_lines(*records))
    assert answers(as_lines(*records), label="label.pet") == ANSWERS


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"annotators": "a,b", "labels": {"cat": 1, "dog": 1}}, "JSON objects"),
        ({"votes": {"cat": 1, "dog": 1}}, "holds the worker"),
        ({"labels": ["cat", "dog"]}, "holds the worker"),
        ({"annotators": ["a", "b"], "label": "cat"}, "only their consensus"),
    ],
)
def test_a_summary_of_the_answers_is_not_read_as_the_answers(read, record, message):
    with pytest.raises(InputError, match=message):
        read(as_lines(*({"id": n} | record for n in range(3))))


def test_a_consensus_beside_the_answers_is_not_taken_for_them(answers):
    packed = {"label": "x", "raters": ["a", "b"], "pets": ["x", "y"], "seconds": [1, 2]}
    assert answers(as_lines(packed, packed))[1] == ("1", "b", "y")
    rows = "".join(f"{n // 2},w{n % 2},x,{'xy'[n % 3 % 2]}\n" for n in range(12))
    with pytest.raises(InputError, match=r'"label" is the same.*differ in "pet"'):
        answers(f"item,worker,label,pet\n{rows}")


def test_a_joined_list_that_lacks_one_label_names_its_record(read):
    with pytest.raises(InputError, match='record 3 lists 2 in "workers", but 1'):
        read('id,workers,labels\n1,"a,b","x,y"\n2,"a,b","x,x"\n3,"a,b",x\n')


def test_a_name_with_a_comma_is_one_worker(answers):
    assert len(answers('item,worker,label\n1,"Li, A",x\n1,"Li, B","x, or y"\n2,"Li, A",x\n')) == 3


def test_nested_keys_that_name_workers_or_files_show_the_order(answers):
    found = answers({"a.json": '{"p.jpg": {"ana": "x", "ben": "y"}}'})
    assert found == [("p.jpg", "ana", "x"), ("p.jpg", "ben", "y")]


def test_nested_keys_that_make_more_workers_than_items_are_doubted(answers, warnings):
    files = {"a.json": json.dumps({key: {"ana": "x", "ben": "y"} for key in "pqr"})}
    answers(files)
    assert told(warnings, "--item worker --worker item")
    assert answers(files, item="worker", worker="item")[0] == ("p", "ana", "x")


@pytest.mark.parametrize("header", ["task_id,text", "example_id,word", "id,tweet"])
def test_an_id_that_differs_in_every_row_is_not_the_item(answers, header):
    rows = (f"r{n},{i},{w},{label}\n" for n, (i, w, label) in enumerate(ANSWERS))
    assert answers(f"{header},worker,label\n{''.join(rows)}") == ANSWERS


def test_na_is_no_worker_who_answers_an_item_twice(read, warnings):
    (question,) = read("item,worker,label\n1,a,x\n1,NA,y\n1,NA,y\n1,b,x\n2,a,x\n2,b,x\n").questions
    assert (list(question.worker_ids), question.dropped) == (["a", "b"], {"no worker": 2})
    assert told(warnings, 'whose "worker" is "NA"')


def test_of_an_id_and_a_name_the_one_that_everyone_has_is_the_worker(answers):
    text = "item,user_id,user_name,label\n1,7,a,cat\n1,NA,b,dog\n2,7,a,dog\n2,,b,dog\n"
    assert answers(text) == ANSWERS


def test_files_that_number_their_items_differently_are_noticed(read, warnings):
    files = {"a.csv": "id,text,label\n1,Hi,x\n2,Oh,y\n", "b.csv": "id,text,label\n1,Oh,y\n2,Hi,x\n"}
    read(files, worker_from_file=True)
    assert told(warnings, "--join-on text")


@pytest.mark.parametrize(
    "text",
    [
        "cat,dog\ndog,dog\n",
        "1,cat,dog\n2,dog,dog\n",
        ",a,b\nid,label,label\n1,cat,dog\n2,dog,dog\n",
        "id,a,b\n,Team red,Team blue\n1,cat,dog\n2,dog,dog\n",
        "id,a,b\n1,cat,dog\n2,dog,dog\nTotal,2,2\n",
    ],
)
def test_a_wide_table_keeps_its_answers_and_only_those(answers, text):
    found = answers(text, wide=True)
    assert [(item, label) for item, _, label in found] == [(i, x) for i, _, x in ANSWERS]


def test_a_row_equal_to_a_missing_header_is_kept(answers):
    assert len(answers("1,1,0\n1,1,0\n0,0,1\n", wide=True)) == 9


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,ripe_Ana,ripe_Ben,big_Ana,big_Ben\n1,x,x,y,y\n", {}, "several questions"),
        (",Ana,,Ben,\nid,ripe,big,ripe,big\n1,x,x,y,y\n2,y,x,y,x\n", {}, "questions"),
        ("id,rater1,label1,rater2,label2\n1,a,x,b,x\n2,b,y,a,x\n", {}, "Drop --wide"),
        ("Ana,Ben,Cy\n7.5,7,8\n2,3,2.5\n", {"kind": "number"}, "ids or answers"),
    ],
)
def test_a_wide_table_with_two_readings_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, wide=True, **options)


def test_workers_who_share_their_own_spelling_are_noticed(read, warnings):
    read("id,a,b,c,d\n1,yes,yes,Y,Y\n2,no,no,N,N\n3,no,yes,N,Y\n", wide=True)
    assert told(warnings, '"c" uses only "N" and "Y"')


def test_a_blank_among_lists_is_no_answer_unless_an_alias_says_so(answers, warnings):
    text = "item,worker,label\n1,a,x|y\n1,b,\n1,c,x\n"
    assert len(answers(text, kind="multilabel")) == 2
    assert told(warnings, '--alias "=[]"')
    assert ("1", "b", "[]") in answers(text, kind="multilabel", alias={"": "[]"})


def test_a_class_with_a_comma_survives_a_list_joined_by_commas(read):
    text = 'item,worker,label\n1,a,"Health, safety, Pay"\n1,b,"Health, safety"\n1,c,Pay\n'
    assert read(text, kind="multilabel").questions[0].values[0] == ("Health, safety", "Pay")


def test_spans_lose_the_spaces_at_their_ends_unless_they_count_tokens(answers):
    def ends(*span):
        label = json.dumps([[*span, "X"]])
        row = {"item": [1], "worker": "a", "text": "Ysolde sailed away", "label": label}
        (region,) = json.loads(answers(pd.DataFrame(row).to_csv())[0][2])
        return region["start"], region["end"]

    assert (ends(6, 14), ends(2, 7)) == ((7, 13), (2, 7))


@pytest.mark.parametrize(
    ("late", "early"),
    [
        ("3/4/26 1:05 PM", "3/4/26 11:05 AM"),
        ("3/4/2026 1:05 am", "3/4/2026 12:05 am"),
        ('"March 4, 2026 1:05 PM"', '"March 4, 2026 11:05 AM"'),
        ("2026/03/04 1:05:00 PM EST", "2026/03/04 11:05:00 AM EST"),
    ],
)
def test_the_afternoon_comes_after_the_morning(answers, late, early):
    text = f"item,worker,label,timestamp\n1,a,new,{late}\n1,a,old,{early}\n"
    assert answers(text) == [("1", "a", "new")]


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        ("1,a,x\n2,a,y\n", "by one worker"),
        ("1,a,x\n1,b,x\n1,,y\n2,,y\n", "2 have no worker"),
        ("1,a,x\n,b,x\n,c,x\n1,d,x\n", "fill it down"),
        ("".join(f"{n % 2},w{n},x\n" for n in range(20)), "No worker has more than one"),
    ],
)
def test_a_result_that_looks_misread_names_the_likely_cause(read, warnings, rows, advice):
    read(f"item,worker,label\n{rows}")
    assert [advice in warning for warning in warnings] == [True]


def test_a_code_for_missing_below_the_scale_is_named(read, warnings):
    rows = "".join(f"{n // 3},w{n % 3},{rating}\n" for n, rating in enumerate([1, 2, 3] * 3 + [-9]))
    read(f"item,worker,label\n{rows}", kind="rating")
    assert told(warnings, "scale of 1 to 3, such as -9")


def test_a_plain_tables_rows_have_the_numbers_that_a_spreadsheet_shows(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"Decided on Monday\n\nitem,decision\n1,x\n\n2,y\n")
    assert list(read_table(path).index) == [4, 6]
    path.write_bytes(b"item,decision\n1,caf\xe9\n")
    with pytest.raises(InputError, match='Save it as "CSV UTF-8"'):
        read_table(path)
