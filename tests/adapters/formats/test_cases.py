"""Files in the layouts that people really have, each with its right result in case.json."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parents[2] / "data" / "inputs").glob("*/case.json"))


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_expected(text, like):
    return text if isinstance(like, str) else json.loads(text)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_an_unedited_file_gives_the_right_result_or_a_clear_refusal(hub, tmp_path, path):
    case = json.loads(path.read_bytes())
    shutil.copytree(path.parent, tmp_path, dirs_exist_ok=True)

    result = hub("aggregate", *case["args"], "--out", "out", status=2 if "error" in case else 0)

    if "error" in case:
        assert [word for word in case["error"] if word not in result.output.lower()] == []
        return
    expect, rows = case["expect"], rows_of("out/consensus.csv")
    counts = json.loads(Path("out/run.json").read_bytes())["counts"]
    assert counts == {key: expect[key] for key in ("items", "workers", "answers")}
    assert len(rows) == expect["items"]
    assert len(rows_of("out/workers.csv")) == expect["workers"]
    assert sum(int(row["answers"]) for row in rows) == expect["answers"]
    untied = {row["item"]: row["label"] for row in rows if row["tied"] == "false"}
    if "label_counts" in expect:
        assert Counter(untied.values()) == expect["label_counts"]
    else:
        labels = expect["labels"]
        assert {item: as_expected(untied[item], labels[item]) for item in untied} == labels
        assert [row["item"] for row in rows if row["tied"] == "true"] == expect["tied"]
