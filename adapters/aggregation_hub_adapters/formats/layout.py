"""What a reader of tables returns, and the steps that such readers share."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub import InputError, IntArray, as_text, join_key
from aggregation_hub_adapters.formats.columns import find, matching, plain

POSITION = "position in row"
"""The column that says which of a row's numbered items an answer is about."""
ROW = "row number"
"""The column that numbers the rows of a file in which nothing else names the items."""
OWN = "\0"
"""Starts the name of a column that a reader adds for its own use. No file has such a name."""

_FIRST_ROWS = 1_000
"""Most columns that differ within an item do so in this many rows, which saves reading them all."""
_ITEMS_PER_EDIT = 100
"""In one item out of this many, a different cell is taken for an edit of the item's text."""


@dataclass(frozen=True)
class Layout:
    """A table with a row for each worker's answers on one item. Series share its index."""

    name: str
    table: pd.DataFrame
    item: Sequence[str]
    """The columns of the item's key."""
    worker: str | None
    labels: Mapping[str, str]
    """The column of each question."""
    data: Sequence[str] = ()
    """Columns that may describe the item."""
    gold: Mapping[str, "pd.Series[Any]"] = field(default_factory=dict)
    """The export's own known labels, by question."""
    facts: Mapping[str, "pd.Series[Any]"] = field(default_factory=dict)
    """`seconds`, `timestamp` and `prefill`, where known."""
    refused: Mapping[str, "pd.Series[bool]"] = field(default_factory=dict)
    """The rows that do not count, by reason."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many answers the reader has left out already, by reason."""
    question: str | None = None
    """The column that names each row's question, if the one label column serves several."""
    list_separator: str | None = None
    """What the platform puts between ticked boxes."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The kind of each question, where the export tells it."""
    picks: Collection[str] = ()
    """The questions whose cells list what was picked, also where only one thing could be."""
    lists_unseen: bool = False
    """Whether an item that its worker never opened has an empty list, like one with nothing."""
    warnings: Sequence[str] = ()
    """The choices of the reader that the user should check."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Where the item, the worker or the label is in the file, if that is not simply a column."""


def key_of(table: pd.DataFrame, columns: Sequence[str]) -> "pd.Series[Any]":
    """The id that one or several columns make."""
    return table[columns[0]] if len(columns) == 1 else join_key([table[name] for name in columns])


def is_constant(cells: "pd.Series[Any]", key: "pd.Series[Any]") -> bool:
    """Whether no key has two different cells, not counting empty ones."""
    return shared_rows(cells, pd.factorize(key, use_na_sentinel=False)[0]) is not None


def holds_answers(cells: "pd.Series[Any]", key: "pd.Series[Any]") -> bool:
    """Whether a column differs between an item's rows, beyond a rare edit of the item's text."""
    if is_constant(cells, key):
        return False
    pairs = pd.DataFrame({"key": key, "cell": as_text(cells)})
    pairs = pairs[pairs["cell"] != ""].drop_duplicates()
    items = pairs["key"].nunique()
    variants = len(pairs) - items
    is_edited = pairs["cell"].is_unique and items > 2 and variants <= 1 + items // _ITEMS_PER_EDIT
    return not is_edited


def shared_rows(cells: "pd.Series[Any]", keys: IntArray) -> IntArray | None:
    """For each key that has a filled cell, the row of one. None if a key has different cells."""
    text: Any = as_text(cells).array  # The stubs take a comparison of arrays for one bool.
    filled = np.flatnonzero(text != "")
    rows = np.full(keys.max(initial=0) + 1, -1)
    rows[keys[filled]] = filled
    for some in (filled[:_FIRST_ROWS], filled):
        if (text.take(some) != text.take(rows[keys[some]])).any():
            return None
    return rows[rows >= 0]


def is_true(cells: "pd.Series[Any]") -> "pd.Series[bool]":
    """Whether each cell says true, 1 or yes."""
    return as_text(cells).str.lower().isin(["true", "1", "yes"])


def json_cells(table: pd.DataFrame, column: str, empty: str) -> list[Any]:
    """The parsed cells of a column of JSON. A blank cell is read as `empty`."""
    return [json.loads(cell or empty) for cell in as_text(table[column])]


@contextmanager
def unpacking(what: str) -> Iterator[None]:
    """Turns a failure on content of an unexpected shape into an InputError that names `what`."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(f"the content is not that of {what}. Download it again.") from None


def refused_by_status(
    table: pd.DataFrame, column: str | None, statuses: Sequence[str]
) -> dict[str, "pd.Series[bool]"]:
    """For each of `statuses`, which rows have it in `column`."""
    if column is None:
        return {}
    status = as_text(table[column]).str.lower()
    return {reason: status == reason for reason in statuses}


def families(columns: Sequence[str]) -> dict[str, dict[int, str]]:
    """Columns that differ only in a number, by their name without it.

    >>> families(["Input.a_1", "Input.a_2", "Input.b1"])
    {'Input.a': {1: 'Input.a_1', 2: 'Input.a_2'}}
    """
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if match := re.fullmatch(r"(.*?)[_ -]?(\d{1,6})(\D*)", column[:200]):
            found[match[1] + match[3]][int(match[2])] = column
    return {stem: members for stem, members in found.items() if len(members) > 1}


def unfold(table: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Gives each numbered item a row, if one of `labels` names a family rather than a column."""
    columns = list(table.columns)
    numbered = families(columns)
    asked = [
        find(list(numbered), name, "--label")
        for name in labels
        if not matching(columns, name) and matching(list(numbered), name)
    ]
    if not asked:
        return table
    positions = sorted({number for stem in asked for number in numbered[stem]})
    # MTurk's Last7DaysApprovalRate and Last30DaysApprovalRate are no family of items.
    numbered = {
        stem: members
        for stem, members in numbered.items()
        if len(members.keys() & positions) > 1 and not plain(stem).endswith("approvalrate")
    }
    members = {column for family in numbered.values() for column in family.values()}
    shared = table.drop(columns=[*members, *(stem for stem in numbered if stem in table)])
    parts = []
    for position in positions:
        own = {stem: table[f[position]] if position in f else "" for stem, f in numbered.items()}
        parts.append(
            pd.concat([shared, pd.DataFrame(own | {POSITION: position}, table.index)], axis=1)
        )
    unfolded = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    unfolded.attrs[POSITION] = list(numbered)
    return unfolded
