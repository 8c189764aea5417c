"""The SQLite file of a history: its schema, its migrations, and what to do if it is damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from aggregation_hub.errors import InputError, RunError

_MIGRATIONS = (
    (
        """CREATE TABLE runs (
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
        )""",
        "CREATE TABLE fingerprints (question TEXT PRIMARY KEY, hashes BLOB NOT NULL)",
    ),
    (
        "ALTER TABLE runs ADD COLUMN figures TEXT NOT NULL DEFAULT 'null'",
        """CREATE TABLE reliability (
            run INTEGER NOT NULL,
            question TEXT NOT NULL,
            worker TEXT NOT NULL,
            reliability REAL NOT NULL,
            answers INTEGER NOT NULL,
            PRIMARY KEY (run, question, worker)
        ) WITHOUT ROWID""",
    ),
)
"""The statements that lead from each version of the schema to the next, starting from none."""
VERSION = len(_MIGRATIONS)

_PATIENCE_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The last is a missing table. A full disk or a locked file is no fault of the content."""
_PRIMARY_CODE = 0xFF


class DamagedError(RunError):
    """The file is there, but it is no whole history."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path}: the history is damaged: {cause}. The next run sets it aside and starts anew."
        )


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """The database in its latest schema. What is done to it is committed at the end."""
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE_SECONDS)) as database, database:
            _migrate(database, path)
            yield database
    except sqlite3.Error as error:
        # An error without a code is Python's own, about text that is not UTF-8.
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & _PRIMARY_CODE in _DAMAGE:
            raise DamagedError(path, error) from None
        raise RunError(f"{path}: cannot use the history: {error}.") from None


def check_pages(path: Path) -> None:
    """Raises `DamagedError` unless every page of the file is sound."""
    with transaction(path) as database:
        (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise DamagedError(path, "some of its pages cannot be read")


def set_aside(path: Path) -> Path:
    """Renames the file, and any journal that SQLite would apply to a new one."""
    aside = path.with_stem(f"{path.stem}-damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
    for ending in ("", "-journal"):
        if (file := Path(f"{path}{ending}")).exists():
            file.replace(f"{aside}{ending}")
    return aside


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    if (version := _version(database)) > VERSION:
        raise InputError(
            f"{path}: this release reads histories up to version {VERSION}, "
            f"and this one has version {version}. Upgrade aggregation-hub."
        )
    if version < VERSION:
        database.execute("BEGIN IMMEDIATE")
        # Another process may have migrated it while this one waited.
        for statements in _MIGRATIONS[_version(database) :]:
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {VERSION}")
        database.commit()


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
