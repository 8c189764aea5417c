"""Replaces a folder's files together, also where an open file cannot be replaced."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from aggregation_hub import RunError


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, to write files in before they take their places.

    On Windows, a file from a `TemporaryDirectory` stays private to its owner after it is moved.
    """
    aside = folder / f".writing-{uuid4().hex[:8]}"
    aside.mkdir()
    try:
        yield aside
    finally:
        # A virus scanner may hold an old file for a moment, which is no reason to fail the run.
        shutil.rmtree(aside, ignore_errors=True)


def put_in_place(aside: Path, folder: Path, names: Collection[str], stale: Collection[str]) -> None:
    """Moves the files `names` from `aside` into `folder`, and the `stale` ones out of it."""
    there = [name for name in names if (folder / name).exists()]
    for name in (*there, *stale):
        _require_closed(folder / name)
    # A rename replaces a file, but cannot replace a folder or put one in its place.
    folders = [name for name in there if (aside / name).is_dir() or (folder / name).is_dir()]
    for name in (*stale, *folders):
        (folder / name).replace(aside / f"old-{name}")
    for name in names:
        (aside / name).replace(folder / name)


def _require_closed(path: Path) -> None:
    """Finds out whether a file can be replaced, by renaming it to the name that it has.

    That changes nothing, but Windows refuses it while a program such as Excel has the file open.
    """
    try:
        path.replace(path)
    except PermissionError:
        raise RunError(
            f"cannot replace {path}, so the earlier results stay as they were. "
            "Close any program that has it open, and run again."
        ) from None
