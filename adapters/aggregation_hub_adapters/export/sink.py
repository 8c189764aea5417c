"""Writes training data."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, field_validator

from aggregation_hub import (
    Change,
    Context,
    Dataset,
    InputError,
    RunResult,
    Sink,
    counted,
    quoted,
)
from aggregation_hub.provisional import AnyPath, SpecPathOrUrl, stamp
from aggregation_hub_adapters.export.card import card
from aggregation_hub_adapters.export.coco import COCO
from aggregation_hub_adapters.export.conll import CONLL
from aggregation_hub_adapters.export.examples import SPLITS, Examples
from aggregation_hub_adapters.export.folder import exported_before, replace_export, require_room
from aggregation_hub_adapters.export.format import File
from aggregation_hub_adapters.export.material import Material
from aggregation_hub_adapters.export.names import file_stems
from aggregation_hub_adapters.export.preference import PREFERENCE
from aggregation_hub_adapters.export.records import JSONL, PARQUET
from aggregation_hub_adapters.export.yolo import YOLO

FORMATS = {
    "jsonl": JSONL,
    "parquet": PARQUET,
    "conll": CONLL,
    "coco": COCO,
    "yolo": YOLO,
    "preference": PREFERENCE,
}
_FormatName = Literal["jsonl", "parquet", "conll", "coco", "yolo", "preference"]


def _split_at_commas(given: object) -> object:
    entries = given if isinstance(given, list | tuple) else [given]
    return [part.strip() for entry in entries for part in str(entry).split(",")]


class ExportSink(Sink):
    """Writes the labels as training data, with a dataset card, under `export/` in a folder."""

    name = "export"

    folder: SpecPathOrUrl
    """The folder that gets the folder `export`."""
    formats: Annotated[tuple[_FormatName, ...], BeforeValidator(_split_at_commas)] = Field(
        default=("jsonl",), min_length=1
    )
    """Each is written for every question whose kind it can hold."""
    finished_only: bool = False
    """Keep only the items that are gold, decided or settled."""
    split: Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_split_at_commas)] = ()
    """The sizes of the training, validation and test sets, such as [80, 10, 10]."""
    field: str | None = None
    """The field of the items' data with the text, picture or prompt, where that is not obvious."""

    @field_validator("split")
    @classmethod
    def _three_sizes(cls, split: tuple[float, ...]) -> tuple[float, ...]:
        if split and (len(split) != len(SPLITS) or not split[0]):
            raise ValueError("give the sizes of train, validation and test, such as 80,10,10")
        return split

    def require_writable(self, dataset: Dataset) -> None:
        """For the host, before any work is done: raises if a format cannot be written."""
        for name in self.formats:
            fitting = [each for each in dataset.questions if FORMATS[name].holds(each.kind)]
            if not fitting:
                first = dataset.questions[0]
                others = [other for other in FORMATS if FORMATS[other].holds(first.kind)]
                raise InputError(
                    f"{name} holds {' or '.join(FORMATS[name].kinds or ())}, and "
                    f"{quoted(first.question)} is of the kind {first.kind}. "
                    f"Export it as {' or '.join(others)}."
                )
            for annotations in fitting:
                FORMATS[name].verify(Material(dataset, annotations, self.field))

    def check(self, dataset: Dataset, context: Context) -> Sequence[str]:
        if dataset.questions:
            self.require_writable(dataset)
        return [f"Training data goes to {self._export}, as {', '.join(self.formats)}."]

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        questions, shown = list(self._examples(result, context)), []
        written: dict[tuple[str, str], list[File]] = {}
        for examples in questions:
            for name in self._formats_for(examples.question.annotations.kind):
                files = written[examples.stem, name] = list(FORMATS[name].files(examples))
                shown.append(self._describe(examples, files))
        every = [file for files in written.values() for file in files]
        every.append(card(result, questions, written))
        require_room(self._export, every)
        # The files change together or not at all, so every change is the same single write.
        write = cache(partial(replace_export, self._export, every))
        return [Change(each, write) for each in (*shown, str(self._export / "README.md"))]

    def fingerprint(self, context: Context) -> str:
        stamps = []
        for name in sorted(exported_before(self._export)):
            with suppress(OSError):
                stamps.append((name, stamp(self._export / name)))
        return repr(stamps)

    @property
    def _export(self) -> AnyPath:
        return self.folder / "export"

    def _formats_for(self, kind: str) -> list[str]:
        return [name for name in dict.fromkeys(self.formats) if FORMATS[name].holds(kind)]

    def _examples(self, result: RunResult, context: Context) -> Iterator[Examples]:
        # These have the answers that were no votes too, which may know a picture's size.
        as_read = {each.question: each for each in result.dataset.questions}
        for name, stem in zip(result.questions, file_stems(result.questions), strict=True):
            if not self._formats_for(kind := as_read[name].kind):
                context.warn(f"Did not export {quoted(name)}: no chosen format holds {kind}.")
                continue
            yield Examples.of(
                result,
                Material(result.dataset, as_read[name], self.field),
                stem,
                finished_only=self.finished_only,
                shares=self.split,
                warn=context.warn,
            )

    def _describe(self, examples: Examples, files: Sequence[File]) -> str:
        places = dict.fromkeys(file.name.partition("/")[0] for file in files)
        sizes = [counted(len(part), "item") for part in examples.splits.values()]
        left_out = f"; {examples.left_out:,} left out as not finished" if self.finished_only else ""
        return f"{self._export / ', '.join(places)} ({', '.join(sizes)}{left_out})"
