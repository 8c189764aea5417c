import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from aggregation_hub.service import History, keep_running, scheduler

MIDNIGHT = 20_000 * 86_400


class Clock:
    """Drives the scheduler through simulated time, counted in seconds from a midnight."""

    def __init__(self):
        self.now, self.run_seconds, self.starts, self.log = 0, 0, [], []

    def time(self):
        return MIDNIGHT + self.now

    def sleep(self, seconds):
        self.now += seconds
        for moment in [moment for moment in self.events if moment <= self.now]:
            self.events.pop(moment)()

    @contextmanager
    def running(self):
        self.starts.append(self.now)
        yield self.spend

    def spend(self, activity, done, total):
        self.now += self.run_seconds if (activity, done) == ("Aggregating", 0) else 0

    def run(self, *specs, until, runs=None, events=()):
        self.events = dict(events)
        keep_running(
            specs,
            log=self.log.append,
            showing_progress=self.running,
            stopping=lambda: self.now >= until or len(self.starts) == runs,
        )
        return self.starts


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(scheduler, "time", clock := Clock())
    return clock


def statuses(spec):
    return [run.status for run in History(spec).latest(100)]


def test_an_interval_starts_at_once_and_does_not_drift(project, clock):
    clock.run_seconds = 7
    assert clock.run(project.spec, project.spec.resolve(), until=150) == [0, 60, 120]


def test_each_of_several_specs_keeps_its_own_times(project, clock):
    project.write_spec('{cron: "2 5 * * *", timezone: Asia/Karachi}', path=Path("daily.yaml"))
    project.write_spec("{every: 100s}")
    assert clock.run(project.spec, Path("daily.yaml"), until=250) == [0, 100, 120, 200]
    assert statuses(Path("daily.yaml")) == ["done"]


def test_times_that_pass_during_a_long_run_are_not_made_up(project, clock):
    project.write_spec('{cron: "* * * * *"}')
    clock.run_seconds = 150
    assert clock.run(project.spec, until=400) == [60, 240]


@pytest.mark.parametrize(
    ("schedule", "set_to", "expected"),
    [
        ('{cron: "* * * * *"}', 30, [60, 120]),
        ('{cron: "* * * * *"}', 3610, [60, 3610, 3660]),
        ("{every: 1m}", -3600, [0, 60, -3540]),
    ],
)
def test_setting_the_clock_neither_repeats_nor_stalls_runs(
    project, clock, schedule, set_to, expected
):
    project.write_spec(schedule)
    events = {70: lambda: setattr(clock, "now", set_to)}
    assert clock.run(project.spec, until=4000, runs=len(expected), events=events) == expected


def test_a_run_with_nothing_new_is_idle_and_keeps_the_labels_to_compare_with(project, clock):
    Path("cheap").touch()
    clock.run(project.spec, until=150, events={90: lambda: project.vote(a="cat", b="ant")})
    runs = History(project.spec).latest(3)
    assert [(run.status, run.labels_changed) for run in runs] == [
        ("done", 0),
        ("idle", None),
        ("done", 1),
    ]


def test_the_schedule_outlasts_an_empty_project_and_a_failure(project, clock):
    project.vote()
    events = {30: Path("refuse").touch, 80: Path("refuse").unlink, 90: lambda: project.vote(a="x")}
    clock.run(project.spec, until=150, events=events)
    assert statuses(project.spec) == ["empty", "failed", "done"]
    assert "*** was refused" in "\n".join(clock.log)
    assert "hunter2" not in "\n".join(clock.log)


def test_the_schedule_outlasts_a_history_that_cannot_be_written(project, clock):
    Path(".aggregation-hub").touch()
    clock.run(project.spec, until=90, events={30: Path(".aggregation-hub").unlink})
    assert statuses(project.spec) == ["done"]
    assert any("cannot keep the lock" in line for line in clock.log)


def test_an_edited_schedule_holds_from_the_moment_of_the_edit(project, clock):
    project.write_spec('{cron: "0 12 * * *"}')
    events = {10: lambda: project.write_spec('{cron: "* * * * *"}')}
    assert clock.run(project.spec, until=150, events=events) == [60, 120]


@pytest.mark.parametrize(
    "damage",
    [
        lambda project: project.write_spec(chain="[majorty]"),
        lambda project: project.write_spec(schedule=""),
        lambda project: project.spec.unlink(),
    ],
    ids=["unknown method", "no schedule", "deleted"],
)
def test_a_broken_edit_is_reported_once_while_the_last_good_spec_runs(project, clock, damage):
    events = {10: lambda: damage(project), 130: project.write_spec}
    assert clock.run(project.spec, until=200, events=events) == [0, 60, 120, 180]
    assert sum(line.startswith("Error: sync.yaml") for line in clock.log) == 1
    runs = History(project.spec).latest(4)
    assert {run.status for run in runs} == {"done"}
    assert ["last good version" in str(run.warnings) for run in runs] == [False, True, True, False]


def test_an_edited_plugin_file_serves_the_next_run(project, clock):
    edited = Path("local.py").read_text().replace('" ".join', '" and ".join')
    clock.run(project.spec, until=90, events={10: lambda: Path("local.py").write_text(edited)})
    assert Path("labels.txt").read_text() == "cat and dog"


def test_a_spec_without_a_schedule_is_refused_at_the_start(hub, project):
    project.write_spec(schedule="")
    assert "sync.yaml: it has no schedule" in hub("schedule", project.spec, status=2).stderr


def terminate(process):
    process.terminate()
    assert any(line.startswith("Stopping") for line in process.stderr)


@pytest.mark.slow
def test_sigterm_lets_the_run_in_progress_finish(project):
    terminate(process := project.start_held("schedule"))
    Path("hold").unlink()
    assert process.wait(60) == 0
    assert statuses(project.spec) == ["done"]


@pytest.mark.slow
def test_a_second_sigterm_stops_at_once(project):
    terminate(process := project.start_held("schedule"))
    process.terminate()
    assert process.wait(60) == -signal.SIGTERM
    assert statuses(project.spec) == ["killed"]
