"""The last step of the readers that take an export apart into one answer at a time."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.columns import find_all
from aggregation_hub_adapters.formats.layout import OWN, Layout, unpacking
from aggregation_hub_adapters.formats.loading.records import Record, flat_table
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.times import to_seconds, to_timestamps

PICKS = "picks"
"""In place of a kind: a list of classes, which is a choice unless someone picked several."""

_QUESTION, _LABEL, _REFUSED, _GOLD = (
    OWN + each for each in ("question", "label", "refused", "gold")
)
_SECONDS, _TIMESTAMP = f"{OWN}seconds", f"{OWN}timestamp"


class Answer(NamedTuple):
    """One worker's answer to one question on one item."""

    fields: Mapping[str, Any]
    """The item's id and data and the worker's id, under the export's own names."""
    question: str
    label: Any
    """In its JSON form, or None for no answer."""
    kind: str | None = None
    """The kind that the export says it is, or `PICKS`. Otherwise the labels must show it."""
    refused: str = ""
    """Why the answer does not count, if so."""
    is_gold: bool = False
    seconds: float | None = None
    timestamp: Any = None


def layout_of(
    name: str, answers: Iterable[Answer], options: FileOptions, *, item: str, worker: str
) -> Layout:
    """The layout of an export's answers, or of those to the questions that the options ask for."""
    kinds: dict[str, str | None] = {}

    def row(answer: Answer) -> Record:
        kinds[answer.question] = kinds.get(answer.question) or answer.kind
        return {
            **answer.fields,
            _QUESTION: answer.question,
            _LABEL: answer.label,
            _REFUSED: answer.refused,
            _GOLD: answer.label if answer.is_gold else None,
            _SECONDS: answer.seconds,
            _TIMESTAMP: answer.timestamp,
        }

    with unpacking(name):
        rows = list(map(row, answers))
    if not rows:
        nothing = f"It is {name} in which nothing has been labelled."
        return Layout(name, pd.DataFrame(), [item], worker, {}, warnings=[nothing])
    table = flat_table(rows)
    if asked := _asked(kinds, options):
        table = table[table[_QUESTION].isin(asked)]
    if item not in table:
        raise InputError(f'this is {name}, but it lacks "{item}". Download it again.')
    return Layout(
        name=name,
        table=table,
        item=[item],
        worker=worker,
        labels={"label": _LABEL},
        data=[
            each
            for each in table.columns
            if each not in (item, worker) and not each.startswith(OWN)
        ],
        gold={"label": table[_GOLD]} if table[_GOLD].ne("").any() else {},
        facts={
            "seconds": to_seconds(table[_SECONDS]),
            "timestamp": to_timestamps(table[_TIMESTAMP]),
        },
        refused={reason: table[_REFUSED] == reason for reason in set(table[_REFUSED]) - {""}},
        question=_QUESTION,
        kinds={question: kind for question, kind in kinds.items() if kind and kind != PICKS},
        picks=[question for question, kind in kinds.items() if kind == PICKS],
    )


def _asked(kinds: Mapping[str, str | None], options: FileOptions) -> list[str]:
    """The questions that --label names, or else those that are of the kind that --kind names."""
    named = find_all(list(kinds), options.label, "--label")
    return named or [question for question, kind in kinds.items() if kind and kind == options.kind]
