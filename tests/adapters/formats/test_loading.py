import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation_hub import Context, InputError
from aggregation_hub_adapters.files.source import FilesSource
from aggregation_hub_adapters.formats.loading import json_stream
from aggregation_hub_adapters.formats.loading.delimited import read_delimited

CLEAN = "item,worker,label\n007,a,NA\n007,b,crêpe\n008,a,x y\n"
ANSWERS = [("007", "a", "NA"), ("007", "b", "crêpe"), ("008", "a", "x y")]
FRAME = pd.DataFrame(ANSWERS, columns=["item", "worker", "label"])
RECORDS = FRAME.to_dict("records")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "semicolons.csv": CLEAN.replace(",", ";"),
    "tabs.csv": CLEAN.replace(",", "\t"),
    "pipes.txt": CLEAN.replace(",", "|"),
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "doubled_line_ends.csv": CLEAN.replace("\n", "\r\r\n"),
    "byte_order_mark.csv": "\ufeff" + CLEAN,
    "separator_hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "title.csv": "Survey, round 2\nExported,by me,today\n\n" + CLEAN.replace(",", ";"),
    "title_as_wide_as_the_table.csv": "Exported,by me,today\n" + CLEAN,
    "shouting.csv": CLEAN.replace("item,worker,label", " Task ID ,ANNOTATOR,Answer"),
    "spaces_and_quotes.csv": CLEAN.replace(",x y", ', "x y"'),
    "trailing_separators.csv": CLEAN.replace("\n", ",,\n"),
    "trailing_separators_below_the_header.csv": CLEAN.replace("NA\n", "NA,\n"),
    "blank_rows.csv": "\n" + CLEAN.replace("NA\n", "NA\n,,\n  \n\n"),
    "two_files_joined.csv": CLEAN.replace("NA\n", "NA\n\ufeffitem,worker,label\n"),
    "with_index.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "records.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 3, "data": RECORDS}),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "rows.json": json.dumps([list(FRAME), *ANSWERS]),
    "lines.jsonl": "\ufeff" + FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "lines.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "by_worker.json": json.dumps({"a": {"007": "NA", "008": "x y"}, "b": {"007": "crêpe"}}),
    "by_item.json": json.dumps(
        [
            {"id": item, "votes": rows[["worker", "label"]].to_dict("records")}
            for item, rows in FRAME.groupby("item")
        ]
    ),
    "table.parquet": FRAME.to_parquet(),
    "titled.xlsx": workbook(
        Notes=[["Read me"], ["first"]], Votes=[["Survey"], [], list(FRAME), *ANSWERS]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_same_answers_saved_another_way_read_the_same(answers, name):
    assert answers({name: SAVED[name]}) == ANSWERS


@given(
    st.lists(st.tuples(*[st.text('ab,;"\n\t é', max_size=5).map("x{}".format)] * 3), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([list(FRAME), *rows])
    assert list(read_delimited(text.getvalue().encode()).itertuples(False, None)) == rows


def test_a_quote_in_unquoted_tab_separated_text_is_a_character(answers):
    text = 'item\tworker\tlabel\n"5 inch\ta\tx\nq\ta\ty\n'
    assert answers(text) == [("q", "a", "y"), ('"5 inch', "a", "x")]


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_json_streams_the_same_whatever_the_window(monkeypatch, chunk):
    values = [{"a": "é\n" * n, "b": [1.5e10, None, True], "c": "😀"} for n in range(30)]
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    assert list(json_stream.stream_values(io.StringIO(json.dumps(values, indent=1)))) == values


def test_json_is_not_read_ahead_of_what_is_asked_for():
    file = io.StringIO(json.dumps([{"text": "x" * 1000}] * 10_000))
    next(json_stream.stream_values(file))
    assert file.tell() < 2_000_000


def test_a_folder_is_read_whole_but_for_its_gold(read):
    files = {"in/a.csv": CLEAN, "in/b.jsonl": '{"task": 9, "rater": "c", "answer": true}'}
    files |= {"in/gold.csv": "item,label\n008,z\n", "in/notes.md": "-", "in/~$a.xlsx": "-"}
    (annotations,) = read(files, paths=["in"], gold="in/gold.csv").questions
    assert list(annotations.values) == ["true", "NA", "crêpe", "x y"]
    assert list(annotations.gold.values) == ["z"]


def test_sheets_can_be_chosen_or_be_one_worker_each(answers):
    rows = [["item", "label"], [1, "x"]]
    book = {"a.xlsx": workbook(ana=rows, ben=rows)}
    assert answers(book, worker_from_file=True) == [("1", "ana", "x"), ("1", "ben", "x")]
    book = {"a.xlsx": workbook(old=rows, new=[list(FRAME), *ANSWERS])}
    assert answers(book, sheet="new") == ANSWERS
    with pytest.raises(InputError, match=r'"old" and "new".*--sheet'):
        answers(book)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no answers"),
        ("a.json", "[]", "no answers"),
        ("a.csv", CLEAN + "009,a,x,y\n", "line 5 has 4 cells"),
        ("a.csv", CLEAN.replace("NA", '"NA'), "line 2 has a quote"),
        ("a.csv", CLEAN.replace("NA", '"NA').replace("x y", '"x y'), "line 2 has a quote"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8.*--encoding"),
        ("a.csv", "item,worker".encode("utf-16-le"), "--encoding utf-16"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "damaged"),
        ("a.json", json.dumps(RECORDS, indent=1)[:-20], "line 1\\d is not valid JSON"),
        ("a.json", "[1, 2]", "list of objects"),
        ("a.jsonl", '{"item": "\\ud800"}', "half a character"),
        ("a.xlsx", workbook(a=ANSWERS)[:300], "as a workbook"),
        ("a.parquet", FRAME.to_parquet()[:300], "as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_a_damaged_file_is_refused_by_name(read, name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read({name: content})


def test_a_missing_file_is_named(hub):
    assert "nope.csv: cannot read" in hub("aggregate", "nope.csv", "--out", "o", status=2).output


def test_a_folders_fingerprint_changes_only_with_its_answers(tmp_path):
    source = FilesSource(paths=[tmp_path])
    seen = []
    for name, text in [("a.csv", CLEAN), ("a.md", ""), ("a.csv", CLEAN * 2), ("b.csv", CLEAN)]:
        (tmp_path / name).write_text(text)
        seen.append(source.fingerprint(Context()))
    assert list(map(seen.index, seen)) == [0, 0, 2, 3]


def test_a_repeated_json_key_is_refused_unless_nothing_would_be_lost(read):
    with pytest.raises(InputError, match='gives "w1" two different values'):
        read({"a.json": '{"w1": {"i": "a"}, "w2": {"i": "a"}, "w1": {"j": "b"}}'})
    (question,) = read({"a.json": '{"w1": {"i": "a", "i": "a"}, "w2": {"i": "b"}}'}).questions
    assert list(question.values) == ["a", "b"]
