import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import aggregation_hub
from aggregation_hub.service import History, Run, history, lock

SAMPLE = Path(__file__).with_name("history-1.sql")


def runs(hub, *arguments):
    return json.loads(hub("history", "--json", *arguments).stdout)


def label_changes(run):
    return run["labels_new"], run["labels_changed"], run["labels_removed"]


def test_a_run_is_recorded_with_its_time_counts_and_changes(hub, project):
    before = datetime.now(UTC).replace(microsecond=0)
    hub("run", project.spec)
    (run,) = runs(hub, project.spec)
    assert before <= datetime.fromisoformat(run["started"]) <= datetime.now(UTC)
    assert 0 < run["seconds"] < (datetime.now(UTC) - before).total_seconds()
    assert (run["status"], run["answers"], run["workers"], run["items"]) == ("done", 6, 3, 2)
    lines = hub("history").stdout.splitlines()
    assert [line for line in lines[1:] if not line.startswith(("  Question", "  Warning"))] == [
        "  6 answers by 3 workers on 2 items. Labels: 2 new, 0 changed, 0 removed.",
        "  Done: 2 of 2 labels.",
        "  Wrote: labels.txt, as ***",
    ]


def test_labels_are_compared_with_the_run_before_by_the_library_too(hub, project):
    hub("run", project.spec)
    project.vote(b="ant", c="cat", d="cat")
    aggregation_hub.run("sync.yaml")
    aggregation_hub.run(project.spec.resolve())
    assert list(map(label_changes, runs(hub))) == [(2, 0, 0), (2, 1, 1), (0, 0, 0)]


def test_labels_that_a_sink_failed_to_write_count_again_in_the_next_run(hub, project):
    Path("labels.txt").mkdir()
    hub("run", project.spec, status=1)
    Path("labels.txt").rmdir()
    hub("run", project.spec)
    failed, done = runs(hub)
    assert (failed["status"], failed["answers"]) == ("failed", 6)
    assert "labels.txt" in failed["error"]
    assert label_changes(done) == (2, 0, 0)


def test_a_dry_run_leaves_no_trace(hub, project):
    hub("run", project.spec, "--dry-run")
    aggregation_hub.run(project.spec, dry_run=True)
    assert "has not run yet" in hub("history", project.spec).stdout
    assert not Path(".aggregation-hub").exists()


def test_no_secret_is_stored(hub, project):
    hub("run", project.spec)
    Path("refuse").touch()
    hub("run", project.spec, status=1)
    assert "*** was refused" in runs(hub)[-1]["error"]
    assert b"hunter2" not in History(project.spec).path.read_bytes()


def test_a_spec_that_stops_loading_is_a_failed_run_once_it_has_a_history(hub, project):
    hub("run", "votes.csv", status=2)
    assert not Path(".aggregation-hub").exists()
    hub("run", project.spec)
    project.write_spec(chain="[majorty]")
    hub("run", project.spec, status=2)
    assert "majorty" in runs(hub)[-1]["error"]


@pytest.mark.slow
def test_a_run_in_another_process_keeps_others_out_until_it_is_killed(hub, project, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.05)
    process = project.start_held("run")
    assert "another run is in progress" in hub("run", project.spec, status=1).stderr
    Path("alias.yaml").symlink_to(project.spec)
    with pytest.raises(aggregation_hub.RunError, match="in progress"):
        aggregation_hub.run("alias.yaml")
    assert [run["status"] for run in runs(hub)] == ["running", "skipped", "skipped"]
    process.kill()
    process.wait()
    assert runs(hub)[0]["status"] == "killed"
    Path("hold").unlink()
    hub("run", project.spec)
    assert [run["status"] for run in runs(hub)] == ["killed", "skipped", "skipped", "done"]


def test_only_the_latest_runs_are_kept(project, monkeypatch):
    monkeypatch.setattr(history, "RETAINED_RUNS", 3)
    aggregation_hub.run(project.spec)
    for number in range(5):
        History(project.spec).add(Run(datetime.now(UTC), "failed", error=str(number)))
    with closing(sqlite3.connect(History(project.spec).path)) as database:
        assert database.execute("SELECT error FROM runs").fetchall() == [("2",), ("3",), ("4",)]


def test_without_a_spec_the_runs_of_all_specs_below_are_merged(hub, project):
    other = Path("team/other.yaml")
    other.parent.mkdir()
    other.write_text(project.spec.read_text().replace("local.py", "../local.py"))
    for spec in (project.spec, other, project.spec):
        hub("run", spec)
    assert [run["spec"] for run in runs(hub, "--limit", 2)] == [str(other), "sync.yaml"]
    assert len(runs(hub, other)) == 1
    assert "no such spec" in hub("history", "snyc.yaml", status=2).stderr


def test_a_history_of_version_1_still_opens_and_is_continued(hub, project):
    path = History(project.spec).path
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SAMPLE.read_text())
    project.vote(a="cat", b="ant")
    hub("run", project.spec)
    old, new = runs(hub)
    assert (old["status"], old["answers"], label_changes(old)) == ("done", 6, (2, 0, 0))
    assert label_changes(new) == (0, 1, 0)


def test_a_newer_history_is_named_and_left_as_it_is(hub, project):
    hub("run", project.spec)
    with closing(sqlite3.connect(History(project.spec).path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "Upgrade aggregation-hub" in hub("run", project.spec, status=2).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"not a database " * 20,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + b"\xff" * (len(content) - 4096),
        lambda content: content.replace(b"fingerprints", b"fingerprintz"),
    ],
    ids=["overwritten", "cut off", "garbled", "without a table"],
)
def test_a_damaged_history_is_set_aside_and_the_run_goes_on(hub, project, damage):
    hub("run", project.spec)
    path = History(project.spec).path
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert "The history was damaged, and starts anew" in hub("run", project.spec).stdout
    assert [each.read_bytes() for each in path.parent.glob("history-damaged-*")] == [damaged]
    assert len(runs(hub)) == 1
    assert "damaged" not in hub("run", project.spec).stdout


def test_a_state_folder_that_cannot_be_made_is_named(hub, project):
    Path(".aggregation-hub").touch()
    assert "cannot keep the lock and the history" in hub("run", project.spec, status=1).stderr
