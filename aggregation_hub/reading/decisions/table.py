"""A table of decisions, such as a `review.csv` that was filled in with a spreadsheet."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE
from aggregation_hub.errors import InputError, suggest
from aggregation_hub.model import Annotations
from aggregation_hub.reading.cells import as_text, join_key
from aggregation_hub.wording import quoted

_DECISION_COLUMNS = ("hub_decision", "decision")
"""The queue's column has the first name where the items' own data has the second."""
_DEFUSED = r"^'('*\s*[=+\-@])"
"""An apostrophe that was put before a cell so that a spreadsheet would not run it as a formula."""
_UNREADABLE = (ValueError, KeyError, TypeError, OverflowError, RecursionError)


def decision_rows(table: pd.DataFrame, place: str) -> pd.DataFrame:
    """The rows that hold a decision, as `item`, `question` and `decision`, under their index."""
    if table.empty:  # An empty queue may not even have a header.
        return pd.DataFrame(columns=["item", "question", "decision"], dtype=TEXT_DTYPE)
    columns = {str(name).strip().lower(): name for name in table.columns[::-1]}
    decision = next((columns[name] for name in _DECISION_COLUMNS if name in columns), None)
    # In a queue, `label` is the consensus. It is only a decision where it is all that there is.
    if decision is None and columns.keys() <= {"item", "question", "label"}:
        decision = columns.get("label")
    if decision is None or "item" not in columns:
        found = ", ".join(quoted(str(name)) for name in table.columns[:10])
        raise InputError(f'{place}: decisions need the columns "item" and "decision", not {found}.')
    rows = pd.DataFrame(
        {
            "item": _as_typed(table[columns["item"]]),
            "question": _as_typed(table[columns["question"]]) if "question" in columns else "",
            "decision": _as_typed(table[decision]),
        }
    )
    return rows[rows["decision"] != ""]


def _as_typed(cells: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(cells).str.replace(_DEFUSED, r"\1", regex=True)


@dataclass(frozen=True)
class DecisionTable:
    """The decisions of all questions, and the name of the table that they came from."""

    place: str
    rows: pd.DataFrame
    """`item`, `question` and `decision`, indexed by the number of the row."""

    @classmethod
    def of(cls, table: pd.DataFrame, place: str, questions: Sequence[str]) -> Self:
        """Raises unless each row is about one of `questions`. The index numbers the rows."""
        rows = decision_rows(table, place)
        if len(questions) == 1:
            rows = rows.replace({"question": {"": questions[0]}})
        decisions = cls(place, rows)
        for row, name in rows["question"][~rows["question"].isin(questions)].items():
            fault = f"there is no question {quoted(name)}" if name else 'it needs a "question"'
            raise decisions._error(row, f"{fault}. {suggest(name, questions)}")
        return decisions

    def labels_for(self, annotations: Annotations[Any]) -> dict[int, Any]:
        """The decided label of each of one question's items that has one, by the item's code."""
        rows = self.rows[self.rows["question"] == annotations.question]
        reader = _RowReader(annotations)
        labels: dict[int, Any] = {}
        first_row: dict[int, int] = {}
        for row, item_id, text in zip(rows.index, rows["item"], rows["decision"], strict=True):
            try:
                item, label = reader.read(item_id, text)
            except InputError as error:
                raise self._error(row, str(error)) from None
            if labels.setdefault(item, label) != label:
                fault = f"row {first_row[item]} decides the item {quoted(item_id)} otherwise."
                raise self._error(row, f"{fault} Keep one of the two.")
            first_row.setdefault(item, row)
        return labels

    def _error(self, row: object, message: str) -> InputError:
        return InputError(f"{self.place}, row {row}: {message}")


@dataclass(frozen=True)
class _RowReader:
    """Finds the item and the label that a row means."""

    annotations: Annotations[Any]

    def read(self, item_id: str, text: str) -> tuple[int, Any]:
        values, pairs = self.annotations.values, self.annotations.pairs
        # Which member of a pair comes first can change as answers arrive.
        is_turned = item_id not in self.annotations.item_ids and item_id in self._turned_pairs
        item = self._turned_pairs[item_id] if is_turned else self._item(item_id)
        if pairs and values.picks_a_side:
            members = pairs.member_ids[[pairs.left[item], pairs.right[item]]]
            if text in members and text.lower() not in values.labels:
                return item, values.parse("left" if text == members[0] else "right")
        label = self._label(text)
        if is_turned and values.picks_a_side:
            label = values.of([label]).mirrored(np.array([True]))[0]
        return item, label

    def _item(self, item_id: str) -> int:
        item_ids = self.annotations.item_ids
        if item_id in item_ids:
            return int(item_ids.get_indexer(pd.Index([item_id]))[0])
        if len(meant := self._items_by_spelling.get(_spelling(item_id), [])) == 1:
            return int(item_ids.get_indexer(pd.Index(meant))[0])
        raise InputError(
            f"there is no item {quoted(item_id)} among those with an answer, which have ids such "
            f"as {quoted(item_ids[0])}."
        )

    def _label(self, text: str) -> Any:
        values = self.annotations.values
        if values.one_class and text not in self._classes:
            meant = self._classes_by_spelling.get(_spelling(text), [])
            text = meant[0] if len(meant) == 1 else text
        try:
            label = values.parse(text)
        except _UNREADABLE:
            raise InputError(
                f"the decision {quoted(text)} does not fit the kind {values.kind}. "
                f"It should be {values.expects}."
            ) from None
        for name in values.classes(label):
            if name not in self._classes and not self._is_on_the_scale(label):
                raise InputError(
                    f"there is no label {quoted(name)}. {suggest(name, self._classes)}"
                )
        return label

    def _is_on_the_scale(self, label: Any) -> bool:
        """A rating between two that were given is one too."""
        values = self.annotations.values
        return bool(values.numeric and values.labels[0] <= label <= values.labels[-1])

    @cached_property
    def _classes(self) -> set[str]:
        """The classes that were on offer, or that anybody used."""
        values = self.annotations.values
        used = {name for label in values.labels for name in values.classes(label)}
        return used.union(self.annotations.declared_labels)

    @cached_property
    def _classes_by_spelling(self) -> dict[str, list[str]]:
        return _by_spelling(self._classes)

    @cached_property
    def _items_by_spelling(self) -> dict[str, list[str]]:
        return _by_spelling(self.annotations.item_ids)

    @cached_property
    def _turned_pairs(self) -> dict[str, int]:
        """The code of each pair, under the id that it would have the other way round."""
        if (pairs := self.annotations.pairs) is None:
            return {}
        sides = [pd.Series(pairs.member_ids[side]) for side in (pairs.right, pairs.left)]
        return {item_id: item for item, item_id in enumerate(join_key(sides))}


def _by_spelling(names: Iterable[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name in names:
        grouped.setdefault(_spelling(name), []).append(name)
    return grouped


def _spelling(text: str) -> str:
    """What is left of a name after a spreadsheet has had it.

    Spreadsheets change the case of true and false, drop leading zeros, and keep the apostrophe
    that stops a cell from being a formula.

    >>> [_spelling(text) for text in ("TRUE", "007", "'=1")]
    ['true', '7', '=1']
    """
    text = text.removeprefix("'").casefold()
    with suppress(ValueError):
        return str(int(text))
    return text
