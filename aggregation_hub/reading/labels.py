"""From the text of the labels to the values of their kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, renumber
from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Gold, Values
from aggregation_hub.model.values import PARSE_ERRORS
from aggregation_hub.reading.cells import Encoded
from aggregation_hub.wording import counted, quoted

_NAMED_FAULTS = 5
"""A warning names this many broken regions."""


class Labels(NamedTuple):
    """The labels of a table's rows and of its gold, which share their codes."""

    answers: Values[Any]
    gold: Values[Any]
    is_answer: BoolArray
    """Which of the table's rows have a label. In `answers`, the others have an arbitrary one."""
    broken_regions: int
    """How many regions were left out of the answers, because they could not be read."""


def read_labels(
    cells: Encoded,
    table: pd.DataFrame,
    gold: pd.DataFrame,
    values_type: type[Values[Any]],
    *,
    alike: str | None,
    declared: Sequence[str],
    warn: Callable[[str], None],
) -> Labels:
    """Parses each distinct text once. A label on a pair is turned to the pair's own order."""
    parsed, faults = _parse_answers(cells, table, values_type)
    parsed_gold = parse_gold(gold, values_type)
    distinct = values_type.of_question(parsed + parsed_gold, alike=alike, declared=declared)
    # An empty cell has the code -1, and so takes the extra last entry.
    answers = distinct.with_codes(np.append(distinct.codes, 0).take(cells.codes))
    is_answer = cells.codes >= 0
    if faults:
        # An answer of which nothing is left did not say that there is nothing to mark.
        is_answer &= ~np.isin(cells.codes, [code for code in faults if not parsed[code]])
    if not values_type.can_be_empty:
        for code in _codes_of_empty_lists(distinct):
            is_answer &= answers.codes != code
    gold_values = distinct.take(slice(len(parsed), None))
    if values_type.on_pairs:
        answers = answers.mirrored(table["swapped"].to_numpy())
        gold_values = gold_values.mirrored(gold["swapped"].to_numpy())
    return Labels(answers, gold_values, is_answer, _report_faults(faults, cells, table, warn))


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
) -> tuple[list[Any], dict[int, list[str]]]:
    """The label of each distinct text and, by the text's code, the regions that were left out."""

    def item_of(code: int) -> str:
        return str(table["item"][cells.codes == code].iloc[0])

    labels, faults = [], {}
    for code, text in enumerate(cells.texts.tolist()):
        try:
            label, broken = values_type.parse_leniently(text)
        except PARSE_ERRORS:
            raise _misfit("answer", text, item_of(code), values_type) from None
        except InputError as error:
            raise InputError(f"an answer on item {quoted(item_of(code))}: {error}.") from None
        labels.append(label)
        if broken:
            faults[code] = broken
    if faults and not any(labels):
        # With no region in order, it is the kind that is wrong.
        raise _misfit("answer", cells.texts[min(faults)], item_of(min(faults)), values_type)
    return labels, faults


def _report_faults(
    faults: dict[int, list[str]], cells: Encoded, table: pd.DataFrame, warn: Callable[[str], None]
) -> int:
    """Warns of the regions that were left out, and gives their number."""
    if not faults:
        return 0
    rows = np.flatnonzero(np.isin(cells.codes, list(faults)))
    places = zip(
        cells.codes[rows], table["item"].iloc[rows], table["worker"].iloc[rows], strict=True
    )
    named = sorted(
        f"{fault} by {quoted(str(worker))} on item {quoted(str(item))}"
        for code, item, worker in places
        for fault in faults[code]
    )
    examples = ", ".join(named[:_NAMED_FAULTS])
    more = f", and {len(named) - _NAMED_FAULTS:,} more" if len(named) > _NAMED_FAULTS else ""
    warn(
        f"Left out {counted(len(named), 'broken region')}: {examples}{more}. "
        "The other regions of the same answers still vote."
    )
    return len(named)


def parse_gold(gold: pd.DataFrame, values_type: type[Values[Any]]) -> list[Any]:
    labels = []
    for item, text in zip(gold["item"].tolist(), gold["label"].tolist(), strict=True):
        try:
            labels.append(values_type.parse(text))
        except PARSE_ERRORS:
            raise _misfit("gold", text, item, values_type) from None
        except InputError as error:
            raise InputError(f"the gold on item {quoted(str(item))}: {error}.") from None
    return labels


def _misfit(what: str, text: str, item: object, values_type: type[Values[Any]]) -> InputError:
    return InputError(
        f"the {what} {quoted(text)} on item {quoted(str(item))} does not fit the kind "
        f"{values_type.kind}. It should be {values_type.expects}."
    )
