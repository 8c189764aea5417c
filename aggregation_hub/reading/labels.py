"""From the text of the labels to the values of their kind."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, renumber
from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Gold, Values
from aggregation_hub.reading.cells import Encoded
from aggregation_hub.wording import quoted

PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
"""What `Values.parse` may raise for a cell that is not a label of its kind."""


class Labels(NamedTuple):
    """The labels of a table's rows and of its gold, which share their codes."""

    answers: Values[Any]
    gold: Values[Any]
    is_answer: BoolArray
    """Which of the table's rows have a label. In `answers`, the others have an arbitrary one."""


def read_labels(
    cells: Encoded,
    table: pd.DataFrame,
    gold: pd.DataFrame,
    values_type: type[Values[Any]],
    *,
    alike: str | None,
    declared: Sequence[str],
) -> Labels:
    """Parses each distinct text once. A label on a pair is turned to the pair's own order."""
    parsed = _parse_answers(cells, table, values_type)
    parsed_gold = _parse_gold(gold, values_type)
    distinct = values_type.of_question(parsed + parsed_gold, alike=alike, declared=declared)
    # An empty cell has the code -1, and so takes the extra last entry.
    answers = distinct.with_codes(np.append(distinct.codes, 0).take(cells.codes))
    is_answer = cells.codes >= 0
    if not values_type.can_be_empty:
        for code in _codes_of_empty_lists(distinct):
            is_answer &= answers.codes != code
    gold_values = distinct.take(slice(len(parsed), None))
    if values_type.on_pairs:
        answers = answers.mirrored(table["swapped"].to_numpy())
        gold_values = gold_values.mirrored(gold["swapped"].to_numpy())
    return Labels(answers, gold_values, is_answer)


def take_scattered(values: Values[Any], rows: IntArray) -> Values[Any]:
    """`values.take(rows)`, but quicker for rows in no order, because narrow codes fit the cache."""
    narrow_codes = values.codes.astype(np.min_scalar_type(len(values.labels)))
    return values.with_codes(narrow_codes.take(rows).astype(np.int64))


def without_unused_labels(annotations: Annotations[Any]) -> Annotations[Any]:
    """The annotations without the labels that only dropped rows had, which are not classes."""
    values, gold = annotations.values, annotations.gold
    codes, used = renumber(np.concatenate([values.codes, gold.values.codes]), len(values.labels))
    if used.all():
        return annotations
    both = type(values)(codes, tuple(compress(values.labels, used)))
    gold = Gold(gold.items, both.take(slice(len(values), None)))
    return replace(annotations, values=both.take(slice(len(values))), gold=gold)


def _codes_of_empty_lists(values: Values[Any]) -> list[int]:
    return [
        code for code, label in enumerate(values.labels) if isinstance(label, tuple) and not label
    ]


def _parse_answers(
    cells: Encoded, table: pd.DataFrame, values_type: type[Values[Any]]
) -> list[Any]:
    labels = []
    for code, text in enumerate(cells.texts.tolist()):
        try:
            labels.append(values_type.parse(text))
        except PARSE_ERRORS:
            item = table["item"][cells.codes == code].iloc[0]
            raise _misfit("answer", text, item, values_type) from None
    return labels


def _parse_gold(gold: pd.DataFrame, values_type: type[Values[Any]]) -> list[Any]:
    labels = []
    for item, text in zip(gold["item"].tolist(), gold["label"].tolist(), strict=True):
        try:
            labels.append(values_type.parse(text))
        except PARSE_ERRORS:
            raise _misfit("gold", text, item, values_type) from None
    return labels


def _misfit(what: str, text: str, item: object, values_type: type[Values[Any]]) -> InputError:
    return InputError(
        f"the {what} {quoted(text)} on item {quoted(str(item))} does not fit the kind "
        f"{values_type.kind}. It should be {values_type.expects}."
    )
