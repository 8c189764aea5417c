"""Amazon Mechanical Turk's batch results."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.files.columns import find_all, named, prefixed
from aggregation_hub_adapters.files.layouts.layout import (
    POSITION,
    Layout,
    families,
    refused_by_status,
    unfold,
)
from aggregation_hub_adapters.files.layouts.times import to_seconds, to_timestamps
from aggregation_hub_adapters.files.loading.grid import cell_text
from aggregation_hub_adapters.files.options import FileOptions


def read_mturk(table: pd.DataFrame, options: FileOptions) -> Layout | None:
    hit, worker = named(table.columns, "HITId"), named(table.columns, "WorkerId")
    if not (hit and worker and prefixed(table.columns, "Answer.")):
        return None
    table = _with_buttons_joined(_with_form_unpacked(table), options)
    asked = options.label or _numbered_answers(table) or prefixed(table.columns, "Answer.")
    table = unfold(table, asked)
    columns = list(table.columns)
    facts = {}
    if seconds := named(columns, "WorkTimeInSeconds"):
        sharing = table[POSITION].nunique() if POSITION in table else 1
        facts["seconds"] = to_seconds(table[seconds]) / sharing
    if submitted := named(columns, "SubmitTime"):
        facts["timestamp"] = _pacific_times(table[submitted])
    return Layout(
        name="MTurk batch results",
        table=table,
        item=[hit],
        worker=worker,
        labels={name: name for name in find_all(columns, asked, "--label")},
        data=prefixed(columns, "Input."),
        facts=facts,
        refused=refused_by_status(table, named(columns, "AssignmentStatus"), ["rejected"]),
        list_separator="|",
    )


def _numbered_answers(table: pd.DataFrame) -> list[str]:
    """Numbered answers are about several items only where the inputs have the same numbers."""
    inputs = [family.keys() for family in families(prefixed(table.columns, "Input.")).values()]
    answers = families(prefixed(table.columns, "Answer."))
    stems = [stem for stem, family in answers.items() if any(family.keys() <= n for n in inputs)]
    if not stems and any(len(family) == len(n) for family in answers.values() for n in inputs):
        raise InputError(
            "the inputs and the answers are numbered differently, so the items of a HIT are "
            "unclear. Name a family of answers, or each question, with --label."
        )
    return stems


def _with_form_unpacked(table: pd.DataFrame) -> pd.DataFrame:
    """A crowd-form may put all its fields in one cell, as JSON."""
    if not (column := named(table.columns, "Answer.taskAnswers")):
        return table
    try:
        forms = [json.loads(cell or "[{}]")[0] for cell in as_text(table[column])]
        fields = pd.json_normalize(forms).astype(object).map(cell_text).add_prefix("Answer.")
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{column} does not hold MTurk's JSON. Download it again.") from None
    return table.drop(columns=column).assign(**{name: fields[name] for name in fields.columns})


def _with_buttons_joined(table: pd.DataFrame, options: FileOptions) -> pd.DataFrame:
    """A crowd-form gives each button a column of true and false: Answer.QUESTION.OPTION."""
    groups = defaultdict(list)
    for column in prefixed(table.columns, "Answer."):
        if column.count(".") > 1 and column not in options.label:
            groups[column.rsplit(".", 1)[0]].append(column)
    for question, buttons in groups.items():
        cells = pd.DataFrame({name: as_text(table[name]).str.lower() for name in buttons})
        if len(buttons) > 1 and cells.isin(["true", "false", ""]).all(axis=None):
            names = pd.Index([name.rsplit(".", 1)[1] for name in buttons])
            picked = ["|".join(names[row]) for row in cells.eq("true").to_numpy()]
            table = table.drop(columns=buttons).assign(**{question: picked})
    return table


def _pacific_times(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    texts = as_text(cells).str.replace("PST", "-0800").str.replace("PDT", "-0700")
    times = pd.to_datetime(texts, format="%a %b %d %H:%M:%S %z %Y", utc=True, errors="coerce")
    return to_timestamps(times if times.count() else cells)
