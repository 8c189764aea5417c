"""The source and the sink on a cluster, where each file is read by a process of its own.

The host sends these objects to the cluster, so every path in them is absolute.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

import pandas as pd

from aggregation_hub import Annotations, Dataset, InputError, Question, RunError, counted
from aggregation_hub.provisional import AnyPath, stamp
from aggregation_hub_adapters.files.folders import owners_by_path
from aggregation_hub_adapters.files.large import piece_readers
from aggregation_hub_adapters.files.writing import write_parquet
from aggregation_hub_adapters.formats.columns import question_key
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.items import with_item_table
from aggregation_hub_adapters.formats.labels import tidy
from aggregation_hub_adapters.formats.layout import key_of
from aggregation_hub_adapters.formats.loading import blamed_on, load, suffix
from aggregation_hub_adapters.formats.loading.pieces import DELIMITED, JSON_LINES
from aggregation_hub_adapters.formats.misreadings import warn_of_misreadings
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reading import read_files

ROWS_PER_PART = 1_000_000
"""Of a table that is written as a folder, for a cluster to read in turn."""

PIECE_BYTES = 32_000_000
"""A file of text that is over twice as large is read in pieces of at most about this size."""

_SUFFIXES = (".parquet", *DELIMITED, *JSON_LINES)
_PART = re.compile(r"part-\d+\.parquet")

_Reader: TypeAlias = Callable[[Mapping[str, Question], Callable[[str], None]], Dataset]


@dataclass(frozen=True)
class PartitionedFiles:
    """The files of a source, each of which can be read without the others."""

    description: str
    readers: Sequence["_File"]
    inspect: Callable[[Dataset, Callable[[str], None]], None]
    """Warns of misreadings that only show once the answers of several files are together."""
    options: FileOptions

    @classmethod
    def of(cls, options: FileOptions, list_files: Callable[[], Sequence[AnyPath]]) -> Self:
        if options.table is not None or not options.paths:
            raise InputError("a cluster reads files. Name them, or their folder, in `paths`.")
        for name in ("ground_truth", "config"):
            if (given := getattr(options, name)) is not None and given is not False:
                raise InputError(
                    f"a cluster cannot use the option `{name}`. Remove it, or remove `executor`."
                )
        files = {file: _stamp(file) for file in list_files()}
        if other := next((file for file in files if suffix(file) not in _SUFFIXES), None):
            raise InputError(
                f"{other}: a cluster reads only Parquet, CSV and JSON Lines. Save the answers as "
                "one of those, or remove `executor`."
            )
        first, *more = options.paths
        place = f"{first} and {len(more):,} more" if more else first
        for_each = options.model_copy(update={"paths": (), "gold": None, "items": None})
        owners = owners_by_path(list(files))
        readers = [
            _File(file.absolute(), version, read)
            for file, version in files.items()
            for read in _readers(file.absolute(), owners.get(file), version[0], for_each)
        ]
        pieces = f" in {len(readers):,} pieces" if len(readers) > len(files) else ""
        return cls(
            f"{place}, {counted(len(files), 'file')}{pieces}",
            readers,
            partial(warn_of_misreadings, files=len(files)),
            options,
        )

    @staticmethod
    def key_of(question: str) -> str:
        """What all spellings of one question's name have in common."""
        return question_key(question)

    def gold(
        self, questions: Sequence[Annotations[Any]], warn: Callable[[str], None]
    ) -> dict[str, pd.DataFrame]:
        """A table of `item` and `label` for each question that has gold."""
        options, kinds = self.options, {each.question: type(each.values) for each in questions}
        if options.gold is None:
            return {}
        tables = read_gold(options.gold, list(kinds), key=self._key, encoding=options.encoding)
        return {
            name: pd.DataFrame(
                {
                    "item": key_of(gold, ["left", "right"]) if "left" in gold else gold["item"],
                    "label": tidy(gold["label"], kinds[name], options.alias, options.decimal, warn),
                }
            )
            for name, gold in tables.items()
        }

    def with_items(self, dataset: Dataset, warn: Callable[[str], None]) -> Dataset:
        items, encoding = self.options.items, self.options.encoding
        if items is None:
            return dataset
        return with_item_table(dataset, items, warn, key=self._key, encoding=encoding)

    @property
    def _key(self) -> Sequence[str]:
        return (self.options.join_on,) if self.options.join_on else self.options.item


@dataclass(frozen=True)
class _File:
    """Reads a file or a piece of one, as long as the file stays as it was."""

    path: AnyPath
    stamp: tuple[int, str]
    read: _Reader

    def __call__(self, questions: Mapping[str, Question], warn: Callable[[str], None]) -> Dataset:
        with blamed_on(str(self.path)):
            if not self.path.exists():
                raise InputError(
                    "the cluster cannot see this file. All its machines need it under this path."
                )
        try:
            return self.read(questions, warn)
        finally:
            # A file is read again if a process dies, and must then give the same answers.
            if _stamp(self.path) != self.stamp:
                raise RunError(
                    f"{self.path} changed during the run. Run again once it is complete."
                )


def _readers(
    path: AnyPath, owner: str | None, size: int, options: FileOptions
) -> Sequence[_Reader]:
    is_large = size > 2 * PIECE_BYTES and suffix(path) != ".parquet"
    pieces = piece_readers(path, options, PIECE_BYTES) if is_large else []
    return pieces or [partial(_read_whole, path, owner, options, is_large)]


def _read_whole(
    path: AnyPath,
    owner: str | None,
    options: FileOptions,
    is_large: bool,
    questions: Mapping[str, Question],
    warn: Callable[[str], None],
) -> Dataset:
    if is_large:
        warn(
            f"One Dask worker had to read all of {path}. Only uncompressed UTF-8 with a row for "
            "each answer, which names its worker, is read in pieces."
        )
    files = load(path, options.encoding)
    # Whatever writes partitioned Parquet leaves a file for an empty partition too.
    if files[0].is_empty:
        return Dataset(str(path), ())
    if owner:
        files = [replace(files[0], owner=owner)]
    return read_files(files, str(path), options, questions, warn)


def _stamp(path: AnyPath) -> tuple[int, str]:
    with blamed_on(str(path)):
        if isinstance(path, Path):
            # The machines of a network file system may round a time differently.
            return path.stat().st_size, str(int(path.stat().st_mtime))
        return stamp(path)


def count_parts(table: pd.DataFrame) -> int:
    return math.ceil(len(table) / ROWS_PER_PART)


def write_parts(table: pd.DataFrame, folder: Path) -> None:
    """Fills a new folder with Parquet files, which together are the table in its order."""
    folder.mkdir()
    for number in range(count_parts(table)):
        rows = table[number * ROWS_PER_PART : (number + 1) * ROWS_PER_PART]
        write_parquet(rows, folder / f"part-{number:05}.parquet")


def holds_parts(path: AnyPath) -> bool:
    """Whether this is a folder with the parts of a table, and nothing else."""
    return path.is_dir() and all(_PART.fullmatch(entry.name) for entry in path.iterdir())
