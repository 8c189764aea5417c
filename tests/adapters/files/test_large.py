"""The pieces of a file must hold what the whole file holds."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aggregation_hub import Context, InputError
from aggregation_hub_adapters.files.large import piece_readers
from aggregation_hub_adapters.files.source import FilesSource
from aggregation_hub_adapters.formats.loading import load
from aggregation_hub_adapters.formats.loading.pieces import cut

ROWS = [(f"i{n // 3}", f"w{n % 3}", "ab"[n % 2]) for n in range(300)]


def write(path, rows, header="item,worker,label"):
    path.write_text("\n".join([header, *map(",".join, rows)]), "utf-8")
    return path


def readers(path, **options):
    return piece_readers(path, FilesSource(**options), path.stat().st_size // 3 + 1)


def answers(datasets):
    return sorted(
        (each.question, each.kind, *map(str, row))
        for dataset in datasets
        for each in dataset.questions
        for row in each.to_frame()[["item", "worker", "label"]].to_numpy()
    )


def assert_same_answers(path):
    parts = [read({}, print) for read in readers(path)]
    assert len(parts) == 3
    assert answers(parts) == answers([FilesSource(paths=path).read({}, Context())])
    return parts


@settings(max_examples=10)
@given(
    texts=st.lists(st.text('a,;" \n\ré', max_size=6), min_size=3, max_size=7),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_no_cut_falls_inside_a_cell(tmp_path_factory, texts, separator, line_end):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    writer.writerows([["A title"], ["item", "worker", "label", "text"]])
    for number, row in enumerate(ROWS):
        writer.writerow([*row, texts[number % len(texts)] + "\n" * 9])
        text.write(separator.join([f"j{number}", "w", "a", '5" disk']) + line_end)
    path = tmp_path_factory.mktemp("cut") / "answers.csv"
    path.write_bytes(text.getvalue().encode("utf-8-sig"))
    tables = [piece.load().table for piece in cut(path, 4000)]
    assert len(tables) > 3
    pd.testing.assert_frame_equal(pd.concat(tables, ignore_index=True), load(path)[0].table)


def test_json_lines_with_lists_of_answers_are_cut(tmp_path):
    votes = [{"worker": "ana", "label": "a"}, {"worker": "ben", "label": "b"}]
    lines = [json.dumps({"item": f"i{n}", "answers": votes}) for n in range(400)]
    (path := tmp_path / "answers.jsonl").write_text("\n".join(lines), "utf-8")
    assert_same_answers(path)


def test_a_file_that_is_sorted_by_question_keeps_its_questions(tmp_path):
    rows = [(*row, question) for question in ("size", "tone", "mood") for row in ROWS]
    rows[300:300] = [(f"only{n}", "w0", "a", "size") for n in range(50)]
    parts = assert_same_answers(write(tmp_path / "a.csv", rows, "item,worker,label,question"))
    assert [each.question for each in parts[0].questions] == ["size"]


def test_a_piece_without_a_list_is_of_the_first_pieces_kind(tmp_path):
    parts = assert_same_answers(write(tmp_path / "a.csv", [("x", "w0", '"[""a"", ""b""]"'), *ROWS]))
    assert parts[-1].questions[0].kind == "multilabel"


def test_a_piece_in_which_all_agree_keeps_the_columns_of_the_first(tmp_path):
    rows = [(*row, "x") for row in ROWS] + [
        (f"j{n // 3}", f"w{n % 3}", "a", "xy"[n % 2]) for n in range(300)
    ]
    assert_same_answers(write(tmp_path / "a.csv", rows, "item,worker,label,device"))


def test_an_error_names_the_line_of_the_file(tmp_path):
    path = write(tmp_path / "a.csv", [*ROWS * 4, ("x", "w", "a", "b"), ROWS[0]])
    with pytest.raises(InputError, match=r"a\.csv: line 1,202 has 4 cells"):
        readers(path)[-1]({}, print)


def test_rows_that_only_their_numbers_name_are_not_cut(tmp_path):
    path = write(tmp_path / "a.csv", [("a", "b", "a")] * 600, "rater_1,rater_2,rater_3")
    assert readers(path, wide=True) == []
