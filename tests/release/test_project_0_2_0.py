"""A project folder as release 0.2.0 left it, after a run, a decision and a second run.

`state/` is its state folder, with the history dumped as SQL.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

SAMPLE = Path(__file__).with_name("project-0.2.0")
STATE = Path(".aggregation-hub/hub.yaml")


@pytest.fixture
def project(hub):
    shutil.copytree(SAMPLE, ".", dirs_exist_ok=True)
    STATE.parent.mkdir()
    Path("state").rename(STATE)
    with closing(sqlite3.connect(STATE / "history.sqlite")) as database:
        database.executescript((STATE / "history.sql").read_text("utf-8"))


def test_its_history_opens_with_its_figures(project, hub):
    runs = json.loads(hub("history", "--json").stdout)
    progress = [run["figures"]["progress"] for run in runs]
    assert [(each["decided"], each["needs_review"]) for each in progress] == [(1, 1), (2, 0)]


@pytest.mark.slow
def test_a_run_keeps_its_decisions_and_repeats_no_message(project, hub, inbox):
    address = sha256(os.environ["HOOK"].encode()).hexdigest()[:8]
    (STATE / "notify.json").rename(STATE / f"notify-{address}.json")
    hub("run", "hub.yaml", status=3)
    exported = pd.read_json("out/export/label.train.jsonl", lines=True)
    assert list(exported["label"]) == ["cat", "dog", "dog", "dog"]
    assert list(exported["item_status"][2:]) == ["decided", "decided"]
    assert inbox.take() == []
    assert len(json.loads(hub("history", "--json").stdout)) == 3
