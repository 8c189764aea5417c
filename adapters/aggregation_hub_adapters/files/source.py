"""Reads answers from files or from a DataFrame."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub import Context, Dataset, Question, Source, SpecPath, read_answers


class FilesSource(Source):
    """Reads long tables with the columns item (or left and right), worker and label."""

    name = "files"

    paths: tuple[SpecPath, ...] = ()
    """The files to read."""
    table: SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    kind: str = "choice"
    """The kind of answer."""
    item: str | None = None
    """left,right for the kinds on pairs."""
    alike: str | None = None
    """For similarity, the label that means alike."""
    gold: SpecPath | SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    """A table of known labels."""

    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        table = (
            pd.concat(map(_load, self.paths), ignore_index=True)
            if self.table is None
            else self.table
        )
        gold = _load(self.gold) if isinstance(self.gold, Path) else self.gold
        asked = questions.get("label", Question())
        annotations = read_answers(
            table,
            kind=asked.kind or self.kind,
            alike=asked.alike or self.alike,
            gold=gold,
            warn=context.warn,
        )
        return Dataset("a long table", [annotations])


def _load(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, na_filter=False)
