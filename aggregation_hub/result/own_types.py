"""Gives ids and labels back the types that they had in the caller's DataFrame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from aggregation_hub.reading import as_text

_RESTORED = ("item", "worker", "other", "left", "right", "label", "consensus")


@dataclass(frozen=True, eq=False)
class OwnTypes:
    """The hub reads every id and class as text. This remembers what each text stood for."""

    answers: pd.DataFrame | None = None
    """Without them, everything stays text."""

    def restore(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.answers is None:
            return table
        names = [name for name in _RESTORED if name in table]
        return table.assign(**{name: self._cells(table[name], name) for name in names})

    def restore_axes(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a table whose index is items and whose columns are labels."""
        if self.answers is None:
            return table
        items = self._cells(table.index.to_series(), "item")
        labels = self._cells(table.columns.to_series(), "label")
        return table.set_axis(pd.Index(items, name="item")).set_axis(pd.Index(labels), axis=1)

    def _cells(self, texts: "pd.Series[Any]", role: str) -> "pd.Series[Any]":
        """The caller's own values, from their column that has the most of these texts.

        Columns that are no text, such as numbers or lists of regions, stay as they are.
        """
        if pd.api.types.infer_dtype(texts) != "string":
            return texts
        distinct = texts.drop_duplicates()

        def fit(name: Any) -> tuple[int, bool]:
            return int(distinct.isin(self._originals[name].index).sum()), name == role

        originals = self._originals[max(self._originals, key=fit)]
        positions = originals.index.get_indexer(pd.Index(texts))
        restored = pd.Series(originals.array.take(positions), texts.index)
        is_known = positions >= 0
        return restored if is_known.all() else restored.astype(object).where(is_known, texts)

    @cached_property
    def _originals(self) -> dict[Any, "pd.Series[Any]"]:
        """For each of the caller's columns, and their index, the distinct values by their text."""
        assert self.answers is not None
        columns = {**dict(self.answers.items()), None: self.answers.index.to_series()}
        originals = {}
        for name, cells in columns.items():
            if pd.api.types.infer_dtype(cells) not in ("mixed", "empty"):  # Lists are "mixed".
                distinct = cells.dropna().drop_duplicates().reset_index(drop=True)
                by_text = distinct.set_axis(pd.Index(as_text(distinct)))
                originals[name] = by_text[~by_text.index.duplicated()]
        return originals
