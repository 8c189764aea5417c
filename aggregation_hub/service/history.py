"""The past runs of one spec file, in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from aggregation_hub.errors import InputError, RunError
from aggregation_hub.service.fingerprints import Fingerprints
from aggregation_hub.service.lock import locked
from aggregation_hub.spec import state_folder
from aggregation_hub.wording import counted

VERSION = 1
RETAINED_RUNS = 10_000
FILE_NAME = "history.sqlite"

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    status TEXT NOT NULL,
    seconds REAL,
    answers INTEGER,
    workers INTEGER,
    items INTEGER,
    dropped INTEGER,
    labels_new INTEGER,
    labels_changed INTEGER,
    labels_removed INTEGER,
    changes TEXT NOT NULL,
    warnings TEXT NOT NULL,
    error TEXT
);
CREATE TABLE IF NOT EXISTS fingerprints (question TEXT PRIMARY KEY, hashes BLOB NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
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
        if self.changes:
            yield f"Wrote: {'; '.join(self.changes)}"
        yield from (f"Warning: {warning}" for warning in self.warnings)
        if self.error:
            yield f"Waiting: {self.error}" if self.status == "empty" else f"Error: {self.error}"


_COLUMNS = [field.name for field in fields(Run)]
_LISTS = ("changes", "warnings")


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
        return [cls(path.parents[2] / path.parent.name) for path in found]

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

    def finish(self, number: int, run: Run, fingerprints: Fingerprints | None = None) -> None:
        """Replaces a run that was added as running, and with it the fingerprints, if given."""
        with self._transaction() as database:
            _store(database, number, run)
            if fingerprints is not None:
                database.execute("DELETE FROM fingerprints")
                database.executemany("INSERT INTO fingerprints VALUES (?, ?)", fingerprints.items())

    def fingerprints(self) -> Fingerprints:
        """Those of the last run that was done."""
        with self._transaction() as database:
            return dict(database.execute("SELECT question, hashes FROM fingerprints"))

    def _select(self, count: int) -> list[Run]:
        with self._transaction() as database:
            query = f"SELECT {', '.join(_COLUMNS)} FROM runs ORDER BY id DESC LIMIT ?"
            rows = database.execute(query, [min(count, RETAINED_RUNS)]).fetchall()
        return [_restore(dict(zip(_COLUMNS, row, strict=True))) for row in reversed(rows)]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise InputError(
                        f"{self.path}: this release reads histories up to version {VERSION}, "
                        f"and this one has version {version}. Upgrade aggregation-hub."
                    )
                if version == 0:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise RunError(
                f"{self.path}: cannot use the history: {error}. If the file is damaged, delete "
                "it: it holds only the list of past runs."
            ) from None


def _store(database: sqlite3.Connection, number: int | None, run: Run) -> int:
    row = run.to_json()
    row |= {name: json.dumps(row[name]) for name in _LISTS}
    statement = f"REPLACE INTO runs (id, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
    stored = database.execute(statement, [number, *row.values()]).lastrowid
    assert stored is not None
    return stored


def _restore(row: dict[str, Any]) -> Run:
    row |= {name: tuple(json.loads(row[name])) for name in _LISTS}
    row["started"] = datetime.fromisoformat(row["started"])
    return Run(**row)
