"""One question's rows of the run's tables, which hold those of all the questions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from aggregation_hub import RunResult

Row: TypeAlias = Mapping[Any, Any]


@dataclass(frozen=True)
class Excerpts:
    """Splits each table once, since searching it anew for each question would be quadratic."""

    result: RunResult
    _positions: dict[str, Mapping[Any, Any]] = field(default_factory=dict)

    def of(self, title: str, question: str, limit: int | None = None) -> pd.DataFrame:
        table = self.result.tables[title]
        if len(self.result.questions) == 1:
            return table.iloc[:limit]
        if title not in self._positions:
            self._positions[title] = table.groupby("question", sort=False).indices
        return table.take(self._positions[title].get(question, [])[:limit])


def rows_of(table: pd.DataFrame) -> list[Row]:
    """The rows, with None for an unknown number."""
    columns = ([None if cell != cell else cell for cell in table[name].tolist()] for name in table)
    return [dict(zip(table.columns, row, strict=True)) for row in zip(*columns, strict=True)]
