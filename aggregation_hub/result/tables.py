"""Puts the result's tables together, so that no column replaces another."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE
from aggregation_hub.model import Values

_IDS = ("item", "worker", "model")


def label_column(values: Values[Any]) -> Any:
    """A column of text, of numbers, or of lists."""
    positions, codes = pd.factorize(values.codes)
    # Even an empty column takes its type from a label.
    labels = [values.labels[code] for code in codes] or values.labels[:1]
    return pd.Series([values.to_json(label) for label in labels]).array.take(positions)


def extended(columns: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """The host's columns, and then a method's."""
    return {**columns, **renamed(more, {*columns, "question"})}


def renamed(named: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
    """A method's columns or tables, under another name where one would replace the host's."""
    return {f"method_{name}" if name in taken else name: named[name] for name in named}


def stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each question's, with the column `question` after any id."""
    parts = list(tables.values())
    # An empty table's columns have no type, and would cost the others theirs.
    stacked = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    if "question" in stacked:
        del stacked["question"]
    has_id = any(name in _IDS for name in stacked.columns[:1]) and "other" not in stacked
    questions = pd.Index(list(tables), dtype=TEXT_DTYPE).repeat([len(part) for part in parts])
    stacked.insert(int(has_id), "question", questions)
    return stacked


def stack_each(tables: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """From each question's tables by title, one table per title."""
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for question, titled in tables.items():
        for title, table in titled.items():
            parts[title][question] = table
    return {title: stack(part) for title, part in parts.items()}


def with_data(table: pd.DataFrame, key: str, data: pd.DataFrame) -> pd.DataFrame:
    """Adds a source's columns, under another name where one is taken."""
    names: dict[Any, str] = {}
    for column in data:
        name = str(column)
        while name in table or (name != column and name in data):
            name = f"data_{name}"
        names[column] = name
    return table.join(data.rename(columns=names), on=key) if names else table


def with_new_column(table: pd.DataFrame, name: str, cells: Any, *, before: int) -> pd.DataFrame:
    """Adds a column that release 0.1.0 did not have, ahead of the last `before` columns.

    A column of the users' own data keeps its name. Where that is taken, ours starts with hub_.
    """
    while name in table:
        name = f"hub_{name}"
    table.insert(len(table.columns) - before, name, cells)
    return table
