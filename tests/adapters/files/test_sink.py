import csv
import json
import math
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation_hub import InputError, SinkError, run
from aggregation_hub_adapters.files import sink

SAMPLES = Path(__file__).parents[2] / "data" / "label_studio"
VOTES = pd.DataFrame({"item": "007", "worker": ["a", "b"], "label": "x", "text": 'A "b",\nc'})


def write(answers, out, format="csv"):
    where = {"table" if isinstance(answers, pd.DataFrame) else "paths": answers}
    sinks = [{"use": "files", "with": {"folder": out, "format": format}}]
    return run({"source": {"use": "files", "with": where}, "chain": ["majority"], "sinks": sinks})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_every_table_is_written_with_the_items_own_data(tmp_path):
    result = write(VOTES, out=tmp_path)
    assert set(contents(tmp_path)) == {"run.json", *(f"{name}.csv" for name in result.tables)}
    (row,) = rows_of(tmp_path / "consensus.csv")
    assert (row["item"], row["tied"], row["text"]) == ("007", "false", 'A "b",\nc')


def test_a_formula_is_defused_in_csv_and_exact_elsewhere(tmp_path):
    cells = ["=1+1", "+A1", "-A1", "@SUM(1)", "-1.5", "-", "a=b"]
    votes = pd.DataFrame({"item": range(7), "worker": "=w", "label": cells, "=note": " =1"})
    for format in ("csv", "jsonl", "parquet"):
        write(votes, out=tmp_path / format, format=format)
    rows = rows_of(tmp_path / "csv" / "consensus.csv")
    assert [row["label"] for row in rows] == [
        "'=1+1",
        "'+A1",
        "'-A1",
        "'@SUM(1)",
        "-1.5",
        "-",
        "a=b",
    ]
    assert rows[0]["'=note"] == "' =1"
    assert rows_of(tmp_path / "csv" / "workers.csv")[0]["worker"] == "'=w"
    lines = (tmp_path / "jsonl" / "consensus.jsonl").read_text().splitlines()
    assert [json.loads(line)["label"] for line in lines] == cells
    assert pd.read_parquet(tmp_path / "parquet" / "consensus.parquet")["label"].tolist() == cells


def test_questions_of_several_kinds_share_the_label_column(tmp_path):
    votes = VOTES.assign(tags='["é", "b"]', size=-2.5)
    for format in ("csv", "jsonl", "parquet"):
        run(
            {
                "source": {
                    "use": "files",
                    "with": {"table": votes, "label": ["label", "tags", "size"]},
                },
                "chain": ["majority"],
                "questions": {"size": {"kind": "number"}},
                "sinks": [
                    {"use": "files", "with": {"folder": tmp_path / format, "format": format}}
                ],
            }
        )
    texts = ["x", '["b", "é"]', "-2.5"]
    assert [row["label"] for row in rows_of(tmp_path / "csv" / "consensus.csv")] == texts
    assert pd.read_parquet(tmp_path / "parquet" / "consensus.parquet")["label"].tolist() == texts
    lines = (tmp_path / "jsonl" / "consensus.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["x", ["b", "é"], -2.5]


def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path, monkeypatch):
    write(VOTES, out=tmp_path)
    before = contents(tmp_path)

    def write_until_full(table, path):
        path.write_text("half")
        if path.name == "workers.jsonl":
            raise OSError(28, "No space left on device")

    monkeypatch.setitem(sink._WRITERS, "jsonl", write_until_full)
    with pytest.raises(SinkError, match="No space left"):
        write(VOTES, out=tmp_path, format="jsonl")
    assert contents(tmp_path) == before


def test_an_earlier_runs_tables_go_and_other_files_stay(tmp_path):
    (tmp_path / "groups.csv").write_text("mine")
    write(VOTES, out=tmp_path)
    write(VOTES, out=tmp_path, format="jsonl")
    assert [path.name for path in tmp_path.glob("*.csv")] == ["groups.csv"]


@pytest.mark.parametrize("name", ["workers.csv", "agreement.csv"])
def test_an_input_is_never_overwritten(tmp_path, name):
    VOTES.to_csv(tmp_path / name)
    before = contents(tmp_path)
    for path in (tmp_path / name, tmp_path):
        with pytest.raises((InputError, SinkError), match=f"{name} is an input"):
            write(path, out=tmp_path)
    assert contents(tmp_path) == before


def test_results_inside_the_input_folder_are_not_read_as_answers(tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv")
    for out in (tmp_path, tmp_path / "out", tmp_path):
        assert write(tmp_path, out=out).record["counts"]["answers"] == 2


def test_label_studio_json_has_the_data_and_the_consensus_and_never_votes(tmp_path):
    export = SAMPLES / "choices_single" / "export.json"
    write(export, out=tmp_path, format="label_studio")
    tasks = json.loads((tmp_path / "consensus.json").read_bytes())
    assert tasks[5]["data"] == json.loads(export.read_bytes())[5]["data"]
    (annotation,), (prediction,) = tasks[5]["annotations"], tasks[5]["predictions"]
    only_answer = json.loads(export.read_bytes())[5]["annotations"][0]["result"][0]["value"]
    assert annotation["result"][0]["value"] == prediction["result"][0]["value"] == only_answer
    assert annotation["ground_truth"] is False
    with pytest.raises(InputError, match="7 written by the hub"):
        write(tmp_path / "consensus.json", out=tmp_path / "again")


def test_a_table_can_be_written_as_label_studio_json_too(tmp_path):
    write(VOTES, out=tmp_path, format="label_studio")
    (task,) = json.loads((tmp_path / "consensus.json").read_bytes())
    (result,) = task["annotations"][0]["result"]
    assert task["data"] == {"item": "007", "text": 'A "b",\nc'}
    assert (result["to_name"], result["value"]) == ("text", {"choices": ["x"]})


def test_a_pair_keeps_its_members_in_label_studio_json(tmp_path):
    votes = pd.DataFrame({"left": ["x"], "right": "y", "worker": "a", "label": "right"})
    write(votes, out=tmp_path, format="label_studio")
    (task,) = json.loads((tmp_path / "consensus.json").read_bytes())
    assert task["data"] == {"item": "x|y", "left": "x", "right": "y"}
    assert task["annotations"][0]["result"][0]["value"] == {"selected": "right"}


def test_boxes_in_pixels_are_not_passed_off_as_percentages(tmp_path):
    box = '[{"x": 400, "y": 0, "width": 9, "height": 9, "label": "a"}]'
    with pytest.raises(SinkError, match="in percent"):
        write(VOTES.assign(label=box), out=tmp_path, format="label_studio")
    assert contents(tmp_path) == {}


@given(
    st.lists(
        st.tuples(
            st.text('a"\\\n\0é,', max_size=2), st.floats(), st.integers(-9, 9), st.booleans()
        ),
        max_size=3,
    )
)
def test_json_lines_hold_exactly_what_the_table_does(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "table.jsonl"
    sink.write_jsonl(pd.DataFrame(rows, columns=['"t', "f", "i", "b"]), path)
    found = [tuple(json.loads(line).values()) for line in path.read_bytes().splitlines()]
    assert repr(found) == repr([(t, f if math.isfinite(f) else None, i, b) for t, f, i, b in rows])
