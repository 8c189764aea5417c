"""Replaces files in object storage, which can swap one object at a time and has no rename."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from aggregation_hub import RunError
from aggregation_hub.provisional import AnyPath, RemotePath

_REQUESTS_AT_ONCE = 16


def hidden_name() -> str:
    """A name for files that are not in place yet. No source reads what lies under it."""
    return f".writing-{uuid4().hex[:8]}"


def upload(aside: Path, folder: RemotePath, names: Collection[str], stale: Collection[str]) -> None:
    """Sends the files or folders `names` from `aside` to `folder`, and removes the `stale` ones.

    Nothing is replaced until the store has every new file. The last of `names` changes last.
    """
    files = [file for name in names for file in _files(aside, name)]
    tables = [name for name in names if "/" not in name]
    old = {file for name in (*tables, *stale) for file in _files(folder, name)} - set(files)
    # A table that was a folder of parts may now be one file, or the other way round.
    in_the_way = {file for file in old if file in names or file.partition("/")[0] in files}
    hidden = folder / hidden_name()

    def put_in_place(file: str) -> None:
        (hidden / file).copy_to(folder / file)

    def remove(file: str) -> None:
        (folder / file).unlink(missing_ok=True)

    try:
        _for_each(files, lambda file: (hidden / file).upload(aside / file))
        _for_each(in_the_way, remove)
        _for_each(files[:-1], put_in_place)
        _for_each(old - in_the_way, remove)
        put_in_place(files[-1])
    finally:
        # What is left there does no harm, and must not hide why the write failed.
        with suppress(RunError, OSError):
            _for_each(files, lambda file: (hidden / file).unlink(missing_ok=True))


def _files(root: AnyPath, name: str) -> Iterator[str]:
    """The file `name` itself, or the parts of a table that is a folder."""
    if (path := root / name).is_dir():
        yield from (f"{name}/{part.name}" for part in path.iterdir())
    elif path.exists():
        yield name


def _for_each(files: Collection[str], request: Callable[[str], None]) -> None:
    """After a failure, no further request is begun."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        list(threads.map(request, files))
