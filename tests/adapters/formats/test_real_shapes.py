"""Invented answers in the shapes that platforms, spreadsheets, pandas and R give them."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import InputError

ANSWERS = [("1", "a", "cat"), ("1", "b", "dog"), ("2", "a", "dog"), ("2", "b", "dog")]
FRAME = pd.DataFrame(ANSWERS, columns=["item", "worker", "label"])
WIDE = FRAME.pivot(index="item", columns="worker", values="label")
BY_ITEM = dict(list(FRAME.groupby("item")))
MTURK = "HITId,WorkerId,AssignmentStatus,SubmitTime"
ROW = "{i},{w},Approved,Tue Mar 05 09:01:58 GMT 2024"


def lines(header, row, end=""):
    rows = (row.format(i=i, w=w, l=label, n=n) for n, (i, w, label) in enumerate(ANSWERS, 1))
    return "\n".join([header, *rows, end])


def excel(frame, **options):
    frame.to_excel(content := io.BytesIO(), **options)
    return content.getvalue()


def json_lines(records):
    return "\n".join(map(json.dumps, records))


def choice(label):
    return [{"from_name": "pet", "to_name": "t", "type": "choices", "value": {"choices": [label]}}]


def tasks(key="annotations", more=lambda item: [], **fields):
    def annotations(rows):
        return [{"completed_by": r.worker, "result": choice(r.label)} for r in rows.itertuples()]

    return [
        {"id": int(item), "data": {"t": item}, key: annotations(rows) + more(item), **fields}
        for item, rows in BY_ITEM.items()
    ]


TOLOKA_JSON = [
    {
        "id": f"x{worker}",
        "user_id": worker,
        "status": "ACCEPTED",
        "tasks": [{"id": item, "input_values": {"image": f"{item}.jpg"}} for item in rows["item"]],
        "solutions": [{"output_values": {"pet": label}} for label in rows["label"]],
        "created": "2024-03-05T09:00:00.1",
        "submitted": "2024-03-05T09:01:00.1",
    }
    for worker, rows in FRAME.groupby("worker")
] + [{"user_id": "c", "status": "SKIPPED", "tasks": [{"id": "1", "input_values": {}}]}]
APPEN_JSON = [
    {
        "id": int(item),
        "data": {"text": f"Photo {item}"},
        "results": {
            "judgments": [
                {"worker_id": row.worker, "tainted": False, "data": {"pet": row.label}}
                for row in rows.itertuples()
            ],
            "pet": {"agg": "dog", "confidence": 0.5},
        },
    }
    for item, rows in BY_ITEM.items()
]
WITHOUT_FLAGS = {
    "mturk_feedback.csv": lines(
        f"{MTURK},Input.url,Answer.feedback,Answer.pet.label,Answer.submitButton,Approve,Reject",
        ROW + ",{i}.jpg,{{}},{l},Submit",
    ),
    "mturk_rejected_by_hand.csv": lines(
        f"{MTURK},Answer.pet,Approve,Reject", ROW + ",{l},x,", "1,c,Submitted,,cat,,Too fast"
    ),
    "mturk_left_empty.csv": lines(f"{MTURK},Answer.pet", ROW + ",{l}", "1,c,Submitted,,{}"),
    "mturk_through_r.csv": lines(f'"",{MTURK},Answer.pet,Reject', '"{n}",' + ROW + ",{l},NA"),
    "mturk_tools.results": lines(
        '"hitid"\t"workerid"\t"assignmentstatus"\t"reject"\t"Answer.pet"',
        '"{i}"\t"{w}"\t"Approved"\t""\t"{l}"',
    ),
    "toloka_quotes.tsv": lines(
        "INPUT:text\tOUTPUT:pet\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\tACCEPT:verdict",
        '"Rex" is number {i}\t{l}\t{i}\t{w}\t',
    ),
    "toloka.json": json.dumps(TOLOKA_JSON),
    "toloka_page.json": json.dumps({"items": TOLOKA_JSON, "has_more": False}),
    "appen.csv": lines(
        "_unit_id,_id,_tainted,_trust,_worker_id,pet,comments,text,text_gold,pet_gold",
        "{i},{n},false,0.{n},{w},{l},Nice {n},Photo {i},,",
    ),
    "appen_through_r.csv": lines("X_unit_id,X_id,X_worker_id,pet,text", "{i},{n},{w},{l},P{i}"),
    "appen.json": json_lines(APPEN_JSON),
    "label_studio_0.json": json.dumps(tasks("completions", predictions=[]), indent=2),
    "label_studio_1_0.csv": lines("text,id,pet,annotator", "Photo {i},{i},{l},{w}"),
    "label_studio_reviewed.json": json.dumps(
        tasks(
            more=lambda item: [
                {"completed_by": "c", "result": choice("emu"), "last_action": "rejected"},
                {"completed_by": "d", "result": choice("emu"), "reviews": [{"accepted": False}]},
            ],
            agreement=50.0,
        )
    ),
    "label_studio.jsonl": json_lines(tasks()),
    "label_studio_dialogue.json": json.dumps(
        [
            {"talk": [{"user": "x", "text": i}], "id": i, "pet": label, "annotator": w}
            | {"annotation_id": n}
            for n, (i, w, label) in enumerate(ANSWERS)
        ]
    ),
    "r_write_csv.csv": lines('"","item","worker","label"', '"{n}",{i},"{w}","{l}"'),
    "r_write_table.txt": lines('"item" "worker" "label"', '"{n}" {i} "{w}" "{l}"'),
    "r_write_table.tsv": lines("item\tworker\tlabel", "{n}\t{i}\t{w}\t{l}"),
    "pandas_split.json": FRAME.to_json(orient="split"),
    "pandas_index.json": FRAME.to_json(orient="index"),
    "pandas_table.json": FRAME.to_json(orient="table"),
    "pandas_pivot.json": WIDE.to_json(),
    "pandas_twice_indexed.csv": lines(",Unnamed: 0,item,worker,pet", "{n},{n},{i},{w},{l}"),
    "pandas_merged_cells.xlsx": excel(FRAME.set_index(["item", "worker"]), startrow=2, startcol=1),
    "pandas_indexed.parquet": FRAME.set_index("item").to_parquet(),
    "pandas_categories.parquet": FRAME.astype("category").to_parquet(),
    "database.csv": lines("id,annotation_id,tweetId,crowd_worker,pet", "{n},{n},{i},{w},{l}"),
    "row_ids.csv": lines("id,text,annotator,label", "{n}0,{i},{w},{l}"),
    "row_ids_and_times.csv": lines("id,task,annotator,label,lead_time", "{n}0,{i},{w},{l},3"),
    "one_other_column.csv": lines("word,Annotator Email,label,confidence", "{i},{w},{l},0.{n}"),
    "category_is_data.csv": lines("item,worker,pet,category,notes", "{i},{w},{l},c{i},n{n}"),
    "label_and_its_id.csv": lines("item,worker,label_id,label", "{i},{w},{n},{l}"),
    "skips.csv": lines("item,worker,label,skipped", "{i},{w},{l},FALSE", "1,c,emu,TRUE"),
    "sheets_form.csv": lines(
        "Timestamp,Email Address,Item ID,Which pet is it?", "3/5/2024 9:0{n}:00,{w},{i},{l}"
    ),
    "comments_above.csv": "# Exported on Monday\n# items: 2, workers: 2\n" + FRAME.to_csv(),
    "parallel_lists.jsonl": json_lines(
        {"id": item, "annotators": [*rows["worker"]], "labels": [*rows["label"]]}
        for item, rows in BY_ITEM.items()
    ),
    "records_by_id.json": json.dumps(
        {
            item: {"annotators": rows[["worker", "label"]].to_dict("records"), "tokens": ["x"]}
            for item, rows in BY_ITEM.items()
        }
    ),
    "lists_by_item.json": json.dumps(
        {item: rows[["worker", "label"]].to_dict("records") for item, rows in BY_ITEM.items()}
    ),
    "lists_by_worker.json": json.dumps(
        {w: rows[["item", "label"]].to_dict("records") for w, rows in FRAME.groupby("worker")}
    ),
    "a_record_per_worker.jsonl": json_lines(
        {"worker": worker, "answers": rows[["item", "label"]].to_dict("records")}
        for worker, rows in FRAME.groupby("worker")
    ),
    "nested_with_details.json": WIDE.map(lambda label: {"label": label, "seconds": 2}).to_json(),
}
WIDE_TABLES = {
    "pivot.csv": WIDE.to_csv(),
    "pivot.xlsx": excel(WIDE),
    "r_row_names.txt": '"a" "b"\n"1" "cat" "dog"\n"2" "dog" "dog"\n',
    "verdicts.csv": "n,text,label,a,b,Notes,Agreement\n1,Hi,dog,cat,dog,cat,0\n2,Oh,dog,dog,dog,,1",
    "split.json": WIDE.reset_index().to_json(orient="split"),
}


@pytest.mark.parametrize("name", WITHOUT_FLAGS)
def test_a_file_as_its_program_wrote_it_needs_no_flag(answers, name):
    assert answers({name: WITHOUT_FLAGS[name]}) == ANSWERS


@pytest.mark.parametrize("name", WIDE_TABLES)
def test_a_wide_table_needs_only_that_flag(answers, name):
    assert answers({name: WIDE_TABLES[name]}, wide=True) == ANSWERS


def test_a_wide_table_without_ids_numbers_its_rows(answers):
    assert answers("a,b\ndog,cat\ndog,dog\n", wide=True)[1:3] == [("1", "b", "cat"), ANSWERS[2]]


def test_labels_that_read_like_column_names_do_not_make_a_header(answers):
    found = answers("pic,Goldie,Ben\nx,person,object\ny,person,person\n", wide=True)
    assert {(item, worker) for item, worker, _ in found} == {
        (item, worker) for item in "xy" for worker in ("Goldie", "Ben")
    }


def test_workers_who_give_numbers_need_not_agree_to_be_found(answers):
    found = answers("rope;colour;a;b\n1;red;2,5;3\n2;tan;7;6,5\n", wide=True, kind="number")
    assert [label for _, _, label in found] == ["2.5", "3", "7", "6.5"]


def test_a_form_has_a_row_per_worker(answers):
    text = "Timestamp,Email Address,1,2\n3/5/2024 9:00:00,a,cat,dog\n3/5/2024 9:05:00,b,dog,dog\n"
    assert answers(text, wide=True, worker="Email Address") == ANSWERS
    with pytest.raises(InputError, match='--worker "Email Address"'):
        answers(text, wide=True)


def test_an_early_flat_export_shows_by_its_cells(read):
    text = 'text,id,stars,annotator\nHi,1,"[{""rating"": 4}]",a@example.com\n'
    for options in ({}, {"item": "id", "worker": "annotator", "label": "stars"}):
        (annotations,) = read(text, **options).questions
        assert (annotations.kind, list(annotations.values)) == ("rating", [4])


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        (np.array(["b", "a"]), ["a", "b"]),
        ({"b", "a"}, ["a", "b"]),
        ('{"a": true, "b": false}', ["a"]),
        ([{"start": 2, "end": 5, "label": "X"}], [{"start": 2, "end": 5, "label": "X"}]),
        ('[{"startOffset":2,"endOffset":5,"label":"X"}]', [{"start": 2, "end": 5, "label": "X"}]),
        ('[{"offset":2,"length":3,"label":"X"}]', [{"start": 2, "end": 5, "label": "X"}]),
        ('[{"start":2,"end":5,"labels":["X"]}]', [{"start": 2, "end": 5, "label": "X"}]),
        (
            '[{"height":4,"label":"X","left":1,"top":2,"width":3}]',
            [{"x": 1, "y": 2, "width": 3, "height": 4, "label": "X"}],
        ),
    ],
)
def test_lists_and_regions_are_read_as_each_program_prints_them(answers, cell, label):
    text = pd.DataFrame({"item": [1], "worker": "a", "label": str(cell)}).to_csv()
    assert json.loads(answers(text)[0][2]) == label


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        ("1,a,NA\n1,b,x", '--alias "NA="'),
        ("1,Ana,x\n1,ana.,x", "count as two workers"),
        ("1,a,x\n1,b,x\n1,c,\uff58.", "nearly the same"),
        ("1,a,x|y\n1,b,x", "--kind multilabel"),
        ("1,a,2.5\n1,b,3", "--kind number"),
        ("1.23457E+17,a,x\n1.23457E+17,b,x", "spreadsheet has rounded"),
        ("1,a,x\n1,a,x\n1,b,x\n1,b,x", "--item A,B"),
    ],
)
def test_a_likely_misreading_gets_its_remedy(read, warnings, rows, advice):
    read(f"item,worker,label\n{rows}\n")
    assert [advice in warning for warning in warnings] == [True]


def test_the_missing_value_of_r_can_be_dropped_and_is_counted(read):
    text = "item,worker,label\n1,a,NA\n1,b,2\n"
    with pytest.raises(InputError, match='--alias "NA="'):
        read(text, kind="number")
    assert read(text, kind="number", alias={"NA": ""}).questions[0].dropped == {"no answer": 1}


def test_a_long_tables_own_truth_is_gold_on_request(read):
    text = "item,worker,pet,true_label\n1,a,cat,dog\n2,a,cat,\n"
    assert list(read(text, ground_truth=True).questions[0].gold.values) == ["dog"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("INPUT:t\tOUTPUT:q\tCONFIDENCE:q\n1\tx\t90%\n", "aggregated already"),
        ("item,worker,pet,score\n1,a,x,1\n1,b,y,2\n", '"pet" or "score"'),
        ("item,worker,label,label.1\n1,a,x,y\n", "two columns could hold the label"),
        ("1,a,x\n1,b,x\n2,a,y\n", 'The header has "1", "a" and "x"'),
        ("item,worker,label\n1,a,2,5\n1,b,3,5\n", "line 2 has 4 cells"),
        (f"{MTURK},Answer.taskAnswers\n1,a,Approved,,oops\n", "not that of an MTurk form"),
    ],
)
def test_what_cannot_be_told_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("header", ["_unit_id,_worker_id", "id,annotator"])
def test_a_text_that_was_edited_in_one_row_is_no_question(read, header):
    rows = "1,a,x,Hi,1\n1,b,y,Hi!,1\n2,a,x,Oh,1\n2,b,x,Oh,1\n3,a,y,Bye,1\n"
    dataset = read(f"{header},pet,text,lead_time\n{rows}")
    assert [each.question for each in dataset.questions] == ["pet"]


def test_parquet_keeps_lists_and_long_ids(answers):
    frame = pd.DataFrame({"item": pd.array([2**62 + 1, None]), "worker": "a"})
    frame = frame.assign(label=[[{"start": 0, "end": 1, "label": "x"}], []], tags=[["b"], []])
    assert answers({"a.parquet": frame.to_parquet()}) == [
        (str(2**62 + 1), "a", '[{"start": 0, "end": 1, "label": "x"}]')
    ]


def test_a_long_table_can_tell_what_each_answer_started_from(read):
    (annotations,) = read("item,worker,pet,prefill,seconds\n1,a,x,y,2.5\n1,b,y,,\n").questions
    assert list(annotations.columns["prefill"]) == ["y", ""]
    assert annotations.columns["seconds"][0] == 2.5
