"""The source and the sink on a cluster, where each file is read or written by a process of its own.

The host sends these objects to the cluster, so every path in them is absolute.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self
from uuid import uuid4

import pandas as pd

from aggregation_hub import Dataset, InputError, Question, RunError, counted
from aggregation_hub.provisional import AnyPath, Parts, stamp
from aggregation_hub_adapters.files.writing import write_parquet
from aggregation_hub_adapters.formats.columns import question_key
from aggregation_hub_adapters.formats.loading import blamed_on, load, suffix
from aggregation_hub_adapters.formats.misreadings import warn_of_misreadings
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reading import read_files

_PART = re.compile(r"part-\d+\.parquet")


@dataclass(frozen=True)
class ParquetFiles:
    """The files of a source, each of which can be read without the others."""

    description: str
    readers: Sequence["_File"]
    inspect: Callable[[Dataset, Callable[[str], None]], None]
    """Warns of misreadings that only show once the answers of several files are together."""

    @classmethod
    def of(cls, options: FileOptions, list_files: Callable[[], Sequence[AnyPath]]) -> Self:
        if options.table is not None or not options.paths:
            raise InputError(
                "a cluster reads Parquet files. Name them, or their folder, in `paths`."
            )
        for name in ("gold", "items", "ground_truth", "worker_from_file", "config"):
            if (given := getattr(options, name)) is not None and given is not False:
                raise InputError(
                    f"a cluster cannot use the option `{name}`. Remove it, or remove `executor`."
                )
        files = {file: _stamp(file) for file in list_files()}
        if other := next((file for file in files if suffix(file) != ".parquet"), None):
            raise InputError(
                f"{other}: a cluster reads only Parquet. Save the answers as Parquet files, or "
                "remove `executor`."
            )
        first, *more = options.paths
        place = f"{first} and {len(more):,} more" if more else first
        options = options.model_copy(update={"paths": ()})
        return cls(
            f"{place}, {counted(len(files), 'Parquet file')}",
            [_File(file.absolute(), stamp, options) for file, stamp in files.items()],
            partial(warn_of_misreadings, files=len(files)),
        )

    @staticmethod
    def key_of(question: str) -> str:
        """What all spellings of one question's name have in common."""
        return question_key(question)


@dataclass(frozen=True)
class _File:
    path: AnyPath
    stamp: tuple[int, str]
    options: FileOptions

    def __call__(self, questions: Mapping[str, Question], warn: Callable[[str], None]) -> Dataset:
        with blamed_on(str(self.path)):
            if not self.path.exists():
                raise InputError(
                    "the cluster cannot see this file. All its machines need it under this path."
                )
        files = load(self.path)
        # A file is read again if a process dies, and must then give the same answers.
        if _stamp(self.path) != self.stamp:
            raise RunError(f"{self.path} changed during the run. Run again once it is complete.")
        # Whatever writes partitioned Parquet leaves a file for an empty partition too.
        if files[0].is_empty:
            return Dataset(str(self.path), ())
        return read_files(files, str(self.path), self.options, questions, warn)


def _stamp(path: AnyPath) -> tuple[int, str]:
    with blamed_on(str(path)):
        size, version = stamp(path)
    # The machines of a network file system may round a time differently.
    return size, version[:-9] if isinstance(path, Path) else version


def write_parts(parts: Parts, folder: Path) -> None:
    """Has the cluster fill a new folder, whose parent must be scratch space."""
    folder.mkdir()
    parts.each(partial(_write_part, folder.absolute()))


def holds_parts(path: AnyPath) -> bool:
    """Whether this is a folder with the parts of a table, and nothing else."""
    return path.is_dir() and all(_PART.fullmatch(entry.name) for entry in path.iterdir())


def _write_part(folder: Path, table: pd.DataFrame, number: int) -> None:
    if not os.access(folder, os.W_OK):
        raise InputError(
            f"the cluster cannot write to {folder.parent.parent}. All its machines need that "
            "folder under this path, and must run as the same user as this command."
        )
    # A process that is killed while it writes must leave nothing among the parts.
    write_parquet(table, aside := folder.with_name(uuid4().hex))
    aside.replace(folder / f"part-{number:05}.parquet")
