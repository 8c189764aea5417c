"""Runs spec files when they are due, one at a time, and follows edits to them."""

import gc
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from aggregation_hub.errors import InputError
from aggregation_hub.plugins.context import Progress
from aggregation_hub.service.history import Run
from aggregation_hub.service.idle import execute_unless_idle
from aggregation_hub.service.recording import explain, run_recorded
from aggregation_hub.spec import Spec, load_spec
from aggregation_hub.spec.schedule import Schedule

_POLL_SECONDS = 0.5


def keep_running(
    paths: Iterable[Path],
    *,
    log: Callable[[str], None],
    showing_progress: Callable[[], AbstractContextManager[Progress]],
    stopping: Callable[[], bool],
) -> None:
    """Returns once `stopping()` is true and no run is in progress.

    Raises:
        InputError: A spec is invalid at the start. No later fault ends the schedule.
    """
    jobs = [_Job(path, log) for path in {path.resolve(): path for path in paths}.values()]
    for job in jobs:
        job.log(f"runs {job.schedule}")
        job.log_due()
    while not stopping():
        for job in jobs:
            job.follow_changes()
        job = min(jobs, key=lambda job: job.due)
        if (wait := (job.due - _now()).total_seconds()) > 0:
            # Short sleeps also notice a clock that was set, or a machine that was asleep.
            time.sleep(min(wait, _POLL_SECONDS))
        else:
            with showing_progress() as progress:
                job.run(progress)
    log("Stopped.")


class _Job:
    """One spec file: its last good version, and when that is next due."""

    def __init__(self, path: Path, log: Callable[[str], None]) -> None:
        self.path, self._log = path, log
        self._seen = _content(path)
        self._fault: str | None = None
        self.spec, self.schedule = _load(path)
        self.due = _first_time(self.schedule)

    def log(self, message: str) -> None:
        self._log(f"{self.path}: {message}")

    def log_due(self) -> None:
        self.log(f"next run at {self.due.astimezone():%Y-%m-%d %H:%M:%S %z}")

    def follow_changes(self) -> None:
        """Takes up an edit, and keeps a clock that was set back from stretching an interval."""
        if self.schedule.interval:
            self.due = min(self.due, _now() + self.schedule.interval)
        if (content := _content(self.path)) != self._seen:
            self._seen, self._fault = content, None
            if self._reload():
                self.log(f"edited, and runs {self.schedule}")
                self.log_due()

    def run(self, progress: Progress) -> None:
        due, recorded = self.due, list[Run]()
        self._reload()  # Its plugin files may have changed even if the spec has not.
        self.log("started")
        try:
            execute = partial(execute_unless_idle, progress=progress)
            run_recorded(self.spec, execute, [self._fault] if self._fault else [], recorded.append)
        except (Exception, SystemExit) as error:
            if not recorded:
                self.log(f"Error: {explain(error, self.spec)}")
        for run in recorded:
            for line in run.describe():
                self.log(line)
        gc.collect()  # The command collects seldom, and the wait may be long.
        self.due = self.schedule.next_after(due)
        if self.due <= (now := _now()):
            self.due = self.schedule.next_after(now)
        self.log_due()

    def _reload(self) -> bool:
        try:
            self.spec, schedule = _load(self.path)
        except Exception as error:
            fault = f"{explain(error, self.spec)} The last good version keeps running."
            if fault != self._fault:
                self._log(f"Error: {fault}")
            self._fault = fault
            return False
        if schedule != self.schedule:
            self.schedule, self.due = schedule, _first_time(schedule)
        self._fault = None
        return True


def _load(path: Path) -> tuple[Spec, Schedule]:
    spec = load_spec(path)
    if spec.schedule is None:
        raise InputError(
            f"{path}: it has no schedule. Add one, such as `schedule: {{every: 15m}}`."
        )
    return spec, spec.schedule


def _first_time(schedule: Schedule) -> datetime:
    return _now() if schedule.interval else schedule.next_after(_now())


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _now() -> datetime:
    return datetime.fromtimestamp(time.time(), UTC)
