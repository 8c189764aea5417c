"""The past runs of one spec file, in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from aggregation_hub.errors import RunError
from aggregation_hub.service import storage
from aggregation_hub.service.figures import WorkerFigure, describe_figures
from aggregation_hub.service.fingerprints import Fingerprints
from aggregation_hub.service.lock import locked
from aggregation_hub.spec import state_folder
from aggregation_hub.wording import counted

RETAINED_RUNS = 10_000
RECENT_RUNS = 50
"""Workers' reliability is kept for this many runs, and before those for each day's last run."""
FILE_NAME = "history.sqlite"

_FORGET_RELIABILITY = """
DELETE FROM reliability WHERE run NOT IN (
    SELECT max(id) FROM runs WHERE figures != 'null' GROUP BY date(started)
    UNION SELECT * FROM (SELECT id FROM runs WHERE figures != 'null' ORDER BY id DESC LIMIT ?)
)
"""


@dataclass(frozen=True)
class Run:
    """One row of the history. What a run did not get far enough to know is None."""

    started: datetime
    status: Literal["running", "done", "idle", "empty", "failed", "skipped", "killed"]
    seconds: float | None = None
    answers: int | None = None
    workers: int | None = None
    items: int | None = None
    dropped: int | None = None
    labels_new: int | None = None
    labels_changed: int | None = None
    labels_removed: int | None = None
    changes: Sequence[str] = ()
    """What the sinks wrote."""
    warnings: Sequence[str] = ()
    error: str | None = None
    figures: Mapping[str, Any] | None = None
    """The progress and the quality that it found."""

    def to_json(self) -> dict[str, Any]:
        started = self.started.astimezone(UTC).isoformat(timespec="milliseconds")
        return asdict(self) | {"started": started}

    def describe(self) -> Iterator[str]:
        """A line on how the run ended, and then any on what it found and did."""
        yield self.status if self.seconds is None else f"{self.status} ({self.seconds:,.1f} s)"
        if self.answers and self.workers and self.items:
            dropped = f", {self.dropped:,} more dropped" if self.dropped else ""
            line = (
                f"{counted(self.answers, 'answer')} by {counted(self.workers, 'worker')} "
                f"on {counted(self.items, 'item')}{dropped}."
            )
            if self.labels_new is not None:
                line += (
                    f" Labels: {self.labels_new:,} new, {self.labels_changed:,} changed, "
                    f"{self.labels_removed:,} removed."
                )
            yield line
        if self.figures:
            yield from describe_figures(self.figures)
        if self.changes:
            yield f"Wrote: {'; '.join(self.changes)}"
        yield from (f"Warning: {warning}" for warning in self.warnings)
        if self.error:
            yield f"Waiting: {self.error}" if self.status == "empty" else f"Error: {self.error}"


_COLUMNS = [field.name for field in fields(Run)]
_AS_JSON = ("changes", "warnings", "figures")


@dataclass(frozen=True)
class History:
    """The history of the spec file at `spec`, which need not be valid, or even still be there."""

    spec: Path

    @classmethod
    def below(cls, folder: Path) -> list[Self]:
        """The histories of the specs in `folder`, and up to two folders down."""
        state = state_folder(folder / "*").parent.name
        patterns = (f"{'*/' * depth}{state}/*/{FILE_NAME}" for depth in range(3))
        found = sorted(path for pattern in patterns for path in folder.glob(pattern))
        return [cls.in_folder(path.parent) for path in found]

    @classmethod
    def in_folder(cls, state: Path) -> Self:
        """The history in a spec's state folder."""
        return cls(state.parents[1] / state.name)

    @property
    def path(self) -> Path:
        return state_folder(self.spec) / FILE_NAME

    def latest(self, count: int) -> list[Run]:
        """The last `count` runs, oldest first."""
        if not self.path.exists():
            return []
        runs = self._select(count)
        if any(run.status == "running" for run in runs):
            with suppress(RunError), locked(self.spec, wait=False):
                # The run may have ended well since the first look.
                runs = [
                    replace(run, status="killed") if run.status == "running" else run
                    for run in self._select(count)
                ]
        return runs

    def add(self, run: Run) -> int:
        """Stores a run and gives its number. To add one that is running, hold the lock."""
        with self._transaction() as database:
            if run.status == "running":
                database.execute("UPDATE runs SET status = 'killed' WHERE status = 'running'")
            number = _store(database, None, run)
            database.execute("DELETE FROM runs WHERE id <= ?", [number - RETAINED_RUNS])
        return number

    def finish(
        self,
        number: int,
        run: Run,
        fingerprints: Fingerprints | None = None,
        workers: Sequence[WorkerFigure] = (),
    ) -> None:
        """Replaces a run that was added as running, and with it the fingerprints, if given."""
        with self._transaction() as database:
            _store(database, number, run)
            if fingerprints is not None:
                database.execute("DELETE FROM fingerprints")
                database.executemany("INSERT INTO fingerprints VALUES (?, ?)", fingerprints.items())
            if workers:
                rows = [(number, *figure) for figure in workers]
                database.executemany("INSERT INTO reliability VALUES (?, ?, ?, ?, ?)", rows)
                database.execute(_FORGET_RELIABILITY, [RECENT_RUNS])

    def figures(self) -> list[tuple[datetime, Mapping[str, Any]]]:
        """The start and the figures of every run that has some, oldest first."""
        runs = self._select(RETAINED_RUNS) if self.path.exists() else []
        return [(run.started, run.figures) for run in runs if run.figures]

    def worker_figures(self) -> list[WorkerFigure]:
        """Workers' reliability in earlier runs, oldest first."""
        if not self.path.exists():
            return []
        with self._transaction() as database:
            query = f"SELECT {', '.join(WorkerFigure._fields)} FROM reliability ORDER BY run"
            return list(map(WorkerFigure._make, database.execute(query)))

    def failures_in_a_row(self) -> int:
        """How many runs have failed since the last one that ended well."""
        with self._transaction() as database:
            query = """SELECT count(*) FROM runs WHERE status = 'failed' AND id >
                (SELECT coalesce(max(id), 0) FROM runs WHERE status IN ('done', 'idle', 'empty'))"""
            return int(database.execute(query).fetchone()[0])

    def set_aside_if_damaged(self) -> str | None:
        """Lets a run go on with a new history, and returns a warning if it must. Hold the lock."""
        try:
            storage.check_pages(self.path)
            self._select(1)
            self.fingerprints()
        except storage.DamagedError:
            aside = storage.set_aside(self.path)
            return f"The history was damaged, and starts anew. The old one is kept as {aside}."
        return None

    def fingerprints(self) -> Fingerprints:
        """Those of the last run that was done."""
        with self._transaction() as database:
            return dict(database.execute("SELECT question, hashes FROM fingerprints"))

    def _select(self, count: int) -> list[Run]:
        with self._transaction() as database:
            query = f"SELECT {', '.join(_COLUMNS)} FROM runs ORDER BY id DESC LIMIT ?"
            rows = database.execute(query, [min(count, RETAINED_RUNS)]).fetchall()
        try:
            return [_restore(dict(zip(_COLUMNS, row, strict=True))) for row in reversed(rows)]
        except (ValueError, TypeError):
            raise storage.DamagedError(self.path, "a run cannot be read") from None

    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return storage.transaction(self.path)


def _store(database: sqlite3.Connection, number: int | None, run: Run) -> int:
    row = run.to_json()
    row |= {name: json.dumps(row[name]) for name in _AS_JSON}
    statement = f"REPLACE INTO runs (id, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
    stored = database.execute(statement, [number, *row.values()]).lastrowid
    assert stored is not None
    return stored


def _restore(row: dict[str, Any]) -> Run:
    row |= {name: json.loads(row[name]) for name in _AS_JSON}
    row |= {name: tuple(row[name]) for name in ("changes", "warnings")}
    row["started"] = datetime.fromisoformat(row["started"])
    return Run(**row)
