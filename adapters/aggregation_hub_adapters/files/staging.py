"""Replaces a folder's files together, also where an open file cannot be replaced."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from aggregation_hub import RunError
from aggregation_hub.provisional import AnyPath, RemotePath
from aggregation_hub_adapters.files.uploading import hidden_name, upload


def can_hold_files(folder: AnyPath) -> bool:
    """Whether `folder` is or can become one to write in, as far as that shows without writing."""
    while not folder.exists() and folder != folder.parent:
        folder = folder.parent
    return folder.is_dir() and (isinstance(folder, RemotePath) or os.access(folder, os.W_OK))


@contextmanager
def staging_folder(folder: AnyPath) -> Iterator[Path]:
    """A hidden folder inside `folder`, to write files in before they take their places.

    For object storage, it is among this machine's temporary files.

    On Windows, a file from a `TemporaryDirectory` stays private to its owner after it is moved.
    """
    if isinstance(folder, RemotePath):
        aside = Path(mkdtemp())
    else:
        aside = folder / hidden_name()
        aside.mkdir(parents=True)
    try:
        yield aside
    finally:
        # A virus scanner may hold an old file for a moment, which is no reason to fail the run.
        shutil.rmtree(aside, ignore_errors=True)


def put_in_place(
    aside: Path, folder: AnyPath, names: Collection[str], stale: Collection[str]
) -> None:
    """Moves the files `names` from `aside` into `folder`, and the `stale` ones out of it."""
    if isinstance(folder, RemotePath):
        upload(aside, folder, names, stale)
        return
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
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
