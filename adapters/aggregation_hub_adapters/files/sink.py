"""Writes results to a folder."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import InstanceOf, model_validator
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub import (
    Change,
    Context,
    Dataset,
    InputError,
    RunError,
    RunResult,
    Sink,
    Source,
    counted,
)
from aggregation_hub.provisional import (
    AnyPath,
    RemotePath,
    SpecPathOrUrl,
    review_policy,
    same_file,
)
from aggregation_hub_adapters.files.folders import RECORD, files_at, written_before
from aggregation_hub_adapters.files.partitions import count_parts, holds_parts, write_parts
from aggregation_hub_adapters.files.queue import filled_rows, queue_with_decisions
from aggregation_hub_adapters.files.staging import can_hold_files, put_in_place, staging_folder
from aggregation_hub_adapters.files.writing import to_json, write_csv, write_jsonl, write_parquet

_WRITERS = {"csv": write_csv, "jsonl": write_jsonl, "parquet": write_parquet}
_USUAL_TABLES = ("consensus", "workers", "review")
_TASKS = "consensus.json"
_PARTS = "consensus.parquet"
"""A cluster writes this table as a folder."""


class FilesSink(Sink):
    """Writes each table, and run.json."""

    name = "files"

    folder: SpecPathOrUrl
    """The folder to write to."""
    format: Literal["csv", "jsonl", "parquet", "label_studio"] = "csv"
    """The format of the tables. label_studio is CSV, and consensus.json to import there."""
    inputs: SkipJsonSchema[tuple[Path | InstanceOf[RemotePath], ...]] = ()
    """Files that are never overwritten. The source's are added by themselves."""

    _in_parts: bool = False
    _queue_as_csv: bool = False
    """People fill the queue in, and a spec names it as its decisions whatever the executor."""

    @classmethod
    def inherit(cls, source: Source, options: Mapping[str, Any]) -> Mapping[str, Any]:
        given = (each for _, option in source for each in _members(option))
        return {**options, "inputs": [path for path in given if isinstance(path, AnyPath)]}

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        """Finds before the run what would otherwise only show after it."""
        if isinstance(self.folder, RemotePath):
            return self  # A spec stays valid while its store is out of reach.
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file. Name a folder to write the results to.")
        usual = [self._file_name(title) for title in _USUAL_TABLES]
        self._spare_inputs([*usual, RECORD, *[_TASKS] * (self.format == "label_studio")])
        return self

    def by_partition(self) -> Self:
        """For a cluster: this sink, writing Parquet unless the spec names another format."""
        is_named = "format" in self.model_fields_set
        sink = self.model_copy(update={} if is_named else {"format": "parquet"})
        sink._in_parts, sink._queue_as_csv = sink.format == "parquet", not is_named
        sink._spare_inputs([sink._file_name(title) for title in _USUAL_TABLES])
        return sink

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        writers: dict[str, Callable[[Path], object]] = {}
        shown = []
        for title, table in result.tables.items():
            if title == "review":
                table = queue_with_decisions(result, self._queue, context.warn)
            name, size = self._file_name(title), counted(len(table), "row")
            writers[name] = partial(_WRITERS[name.rpartition(".")[2]], table)
            if self._in_parts and name == _PARTS:
                writers[name] = partial(write_parts, table)
                size += f" in {counted(count_parts(table), 'file')}"
            shown.append(f"{self.folder / name} ({size})")
        if self.format == "label_studio":
            from aggregation_hub_adapters.files.task_file import write_tasks  # Slow to import.

            writers[_TASKS] = partial(write_tasks, result)
            shown.append(str(self.folder / _TASKS))
        self._spare_inputs(writers)
        self._spare_decisions(writers.keys() - {self._queue.name}, result)
        stale = written_before(self.folder) - {*writers, RECORD}
        stale = {name for name in stale if self._is_table(name)} - self._inputs(stale)
        stale -= {name for name in stale if self._holds_decisions(name, result)}
        shown += [f"{self.folder / name} (removed: an earlier run's)" for name in sorted(stale)]
        # The files change together or not at all, so every change is the same single write.
        write = cache(partial(self._write, writers, stale, result))
        return [Change(description, write) for description in (*shown, str(self.folder / RECORD))]

    def fingerprint(self, context: Context) -> str:
        """The host watches the folder itself."""
        return ""

    def check(self, dataset: Dataset, context: Context) -> Sequence[str]:
        if not can_hold_files(self.folder):
            raise InputError(f"cannot write to {self.folder}. Choose another folder.")
        return [f"Results go to {self.folder}."]

    def _file_name(self, title: str) -> str:
        is_csv = self.format == "label_studio" or (title == "review" and self._queue_as_csv)
        return f"{title}.{'csv' if is_csv else self.format}"

    @property
    def _queue(self) -> AnyPath:
        return self.folder / self._file_name("review")

    def _holds_decisions(self, name: str, result: RunResult) -> bool:
        """Whether this is a queue of another format that someone has filled in."""
        is_queue = Path(name).stem == "review"
        return is_queue and not filled_rows(result, self.folder / name).empty

    def _write(
        self, writers: Mapping[str, Callable[[Path], object]], stale: set[str], result: RunResult
    ) -> None:
        """Writes every file aside first, so that a failure leaves the earlier output whole."""
        names = [*writers, RECORD]
        try:
            there = [name for name in names if (self.folder / name).exists()]
            if taken := [name for name in there if not self._is_table(name)]:
                raise RunError(f"{self.folder / taken[0]} is a folder. Move it away.")
            with staging_folder(self.folder) as aside:
                for name, write in writers.items():
                    write(aside / name)
                record = to_json({**result.record, "files": list(writers)}, indent=2)
                (aside / RECORD).write_text(f"{record}\n", encoding="utf-8")
                put_in_place(aside, self.folder, names, stale)
        except OSError as error:
            raise RunError(
                f"cannot write to {self.folder}: {error.strerror or error}. Close any program "
                "that has its files open, or choose another folder."
            ) from None

    def _is_table(self, name: str) -> bool:
        return (path := self.folder / name).is_file() or (name == _PARTS and holds_parts(path))

    def _spare_inputs(self, names: Collection[str]) -> None:
        if clashes := self._inputs(names):
            raise InputError(
                f"{self.folder / min(clashes)} is an input, and the results would overwrite it. "
                "Write them to another folder."
            )

    def _spare_decisions(self, names: Collection[str], result: RunResult) -> None:
        given = review_policy(result).decisions
        if isinstance(given, AnyPath) and given.resolve() in {
            self.folder.resolve() / n for n in names
        }:
            raise InputError(
                f"{given} holds the decisions, and the results would overwrite it. Rename it."
            )

    def _inputs(self, names: Collection[str]) -> set[str]:
        """Those of the folder's files that the source reads."""
        there = [self.folder / name for name in names if self._is_table(name)]
        read = [file for path in self.inputs if there for file in files_at(path) if file.exists()]
        read += {file.parent for file in read}
        return {path.name for path in there if any(same_file(path, file) for file in read)}


def _members(option: object) -> Sequence[object]:
    return option if isinstance(option, list | tuple) else [option]
