"""Files in the layouts that people really have, each with its right result in case.json.

A case has `args`, and an `error` with the words of the refusal, or an `expect`, or `either` of
several such outcomes.
"""

import csv
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from aggregation_hub.cli import main

CASES = sorted((Path(__file__).parents[2] / "data" / "inputs").glob("*/case.json"))


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def as_expected(text, like):
    return text if isinstance(like, str) else json.loads(text)


def check_counts(expect, run, rows):
    counts = (run["questions"][expect["question"]] if "question" in expect else run)["counts"]
    for key in ("items", "workers", "answers"):
        assert counts[key] == expect[key], key
    assert len(rows) == expect["items"]
    assert len({row["worker"] for row in rows_of("out/workers.csv")}) == expect["workers"]
    assert sum(int(row["answers"]) for row in rows) == expect["answers"]


def check_labels(expect, rows):
    untied = {row["item"]: row["label"] for row in rows if row["tied"] == "false"}
    if "tied" in expect:
        assert [row["item"] for row in rows if row["tied"] == "true"] == expect["tied"]
    if "label_counts" in expect:
        assert Counter(untied.values()) == expect["label_counts"]
    for item, label in expect.get("labels", {}).items():
        assert as_expected(untied[item], label) == label
    for item, places in expect.get("places", {}).items():
        regions = json.loads(untied[item])
        assert [{key: each[key] for key in each if key != "label"} for each in regions] == places
    for item, parts in expect.get("contains", {}).items():
        assert [part for part in parts if part not in untied[item]] == []


def check_warning(patterns, run):
    dropped = (
        each for part in (run, *run["questions"].values()) for each in part["dropped"].items()
    )
    told = [*run["warnings"], *(f"{count} {reason}" for reason, count in dropped)]
    assert any(all(re.search(each, line, re.IGNORECASE) for each in patterns) for line in told)


def check(outcome, result):
    assert result.exit_code == (2 if "error" in outcome else 0), result.output
    if "error" in outcome:
        assert [word for word in outcome["error"] if word not in result.output.lower()] == []
        return
    expect, run = outcome["expect"], json.loads(Path("out/run.json").read_bytes())
    rows = rows_of("out/consensus.csv")
    rows = [
        row for row in rows if "question" not in expect or row["question"] == expect["question"]
    ]
    check_counts(expect, run, rows)
    check_labels(expect, rows)
    if "warns" in expect:
        check_warning(expect["warns"], run)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_an_unedited_file_gives_the_right_result_or_a_clear_refusal(monkeypatch, tmp_path, path):
    case = json.loads(path.read_bytes())
    shutil.copytree(path.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    arguments = ["aggregate", *case["args"], "--out", "out"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)

    failures = []
    for outcome in case.get("either", [case]):
        try:
            return check(outcome, result)
        except (AssertionError, KeyError) as failure:
            failures.append(failure)
    raise failures[0]
