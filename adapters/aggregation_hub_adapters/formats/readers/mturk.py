"""Amazon Mechanical Turk's batch results."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.formats.columns import find_all, is_aside, listed, named, prefixed
from aggregation_hub_adapters.formats.layout import (
    POSITION,
    Layout,
    families,
    json_cells,
    refused_by_status,
    unfold,
    unpacking,
)
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.grid import cell_text
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.times import to_seconds, to_timestamps

_PAIR_OR_ITEMS = (
    "Each HIT was read as two items, since inputs and answers are both numbered 1 and 2. If the "
    "inputs are a pair and the answers two questions about it, name each with --label."
)


def _recognises(file: Loaded, options: FileOptions) -> bool:
    columns = file.table.columns
    has_ids = named(columns, "HITId") and named(columns, "WorkerId")
    return bool(has_ids and prefixed(columns, "Answer."))


def _read(file: Loaded, options: FileOptions) -> Layout:
    table, buttons = _with_buttons_joined(_with_form_unpacked(file.table), options)
    hit, worker = named(table.columns, "HITId"), named(table.columns, "WorkerId")
    assert hit is not None
    answers = prefixed(table.columns, "Answer.")
    # MTurk writes a text box that was left empty as {}.
    table = table.assign(**{name: as_text(table[name]).replace("{}", "") for name in answers})
    proper = [name for name in answers if not is_aside(name) and "ImageProperties" not in name]
    asked = options.label or _numbered_answers(table, proper) or proper or answers
    table = unfold(table, asked)
    columns = list(table.columns)
    labels = find_all(columns, asked, "--label")
    unread = [name for name in prefixed(columns, "Answer.") if name not in labels]
    refused = refused_by_status(table, named(columns, "AssignmentStatus"), ["rejected"])
    if reject := named(columns, "Reject"):
        # Requesters reject by writing their reason here, and upload the file afterwards.
        marked = ~as_text(table[reject]).isin(["", "NA"])
        refused["rejected"] = marked | refused.get("rejected", False)
    sharing = table[POSITION].nunique() if POSITION in table else 1
    facts = {}
    if seconds := named(columns, "WorkTimeInSeconds"):
        facts["seconds"] = to_seconds(table[seconds]) / sharing
    if submitted := named(columns, "SubmitTime"):
        facts["timestamp"] = _pacific_times(table[submitted])
    notes = [f"{sharing} items in each HIT"] if sharing > 1 else []
    notes += [f"without {listed(unread)}"] if unread else []
    return Layout(
        name=f"MTurk batch results ({'; '.join(notes)})" if notes else "MTurk batch results",
        table=table,
        item=[hit],
        worker=worker,
        labels={name: name for name in labels},
        data=prefixed(columns, "Input."),
        facts=facts,
        refused=refused,
        list_separator="|",
        picks=[*buttons, *families(buttons)],
        warnings=[_PAIR_OR_ITEMS] if sharing == 2 and not options.label else [],
    )


def _numbered_answers(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """The families of numbered answers that are about several items: inputs share the numbers."""
    inputs = [family.keys() for family in families(prefixed(table.columns, "Input.")).values()]
    answers = {
        stem: family
        for stem, family in families(columns).items()
        if not _have_own_labels(table, family.values())
    }
    stems = [stem for stem, family in answers.items() if any(family.keys() <= n for n in inputs)]
    if not stems and any(len(family) == len(n) for family in answers.values() for n in inputs):
        raise InputError(
            "the inputs and the answers are numbered differently, so the items of a HIT are "
            "unclear. Name a family of answers, or each question, with --label."
        )
    return stems


def _have_own_labels(table: pd.DataFrame, columns: Iterable[str]) -> bool:
    """Whether each column has a few labels that no other has, as different questions do."""
    labels = [set(table[name].unique()) - {"", "[]"} for name in columns]
    are_classes = all(1 < len(each) <= len(table) / 2 for each in labels)
    return are_classes and sum(map(len, labels)) == len(set().union(*labels))


def _with_form_unpacked(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for each field that a crowd-form packed into one cell of JSON."""
    if not (column := named(table.columns, "Answer.taskAnswers")):
        return table
    with unpacking("an MTurk form"):
        forms = [form[0] for form in json_cells(table, column, "[{}]")]
        fields = pd.json_normalize(forms).astype(object).map(cell_text).add_prefix("Answer.")
    return table.drop(columns=column).assign(**{name: fields[name] for name in fields.columns})


def _with_buttons_joined(
    table: pd.DataFrame, options: FileOptions
) -> tuple[pd.DataFrame, list[str]]:
    """The table with a list of picks in place of each question's Answer.QUESTION.OPTION columns.

    The names of those questions come with it.
    """
    columns = [name for name in prefixed(table.columns, "Answer.") if name.count(".") > 1]
    cells = {
        name: as_text(table[name]).str.lower() for name in columns if name not in options.label
    }
    states = {name: each for name, each in cells.items() if each.isin(["true", "false", ""]).all()}
    groups = _button_groups(pd.DataFrame(states).eq("true"))
    for question, buttons in groups.items():
        names = pd.Index([name.removeprefix(f"{question}.") for name in buttons])
        rows = pd.DataFrame({name: states[name] for name in buttons}).to_numpy()
        picks = [json.dumps(list(names[row == "true"])) if any(row) else "" for row in rows]
        table = table.drop(columns=buttons).assign(**{question: picks})
    return table, list(groups)


def _button_groups(ticked: pd.DataFrame) -> dict[str, list[str]]:
    """The buttons of each question, where both a question's name and an option may have dots."""
    groups: dict[str, list[str]] = {}
    for question, buttons in _grouped(ticked.columns, lambda parts: parts[:2]).items():
        finer = _grouped(buttons, lambda parts: parts[:-1])
        are_questions = question not in finer and min(map(len, finer.values())) > 1
        is_one_pick = ticked[buttons].sum(axis=1).max() <= 1
        groups |= finer if are_questions and not is_one_pick else {question: buttons}
    return {question: buttons for question, buttons in groups.items() if len(buttons) > 1}


def _grouped(
    columns: Iterable[str], head: Callable[[list[str]], list[str]]
) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for column in columns:
        groups[".".join(head(column.split(".")))].append(column)
    return groups


def _pacific_times(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    texts = as_text(cells).str.replace("PST", "-0800").str.replace("PDT", "-0700")
    times = pd.to_datetime(texts, format="%a %b %d %H:%M:%S %z %Y", utc=True, errors="coerce")
    return to_timestamps(times if times.count() else cells)


READER = TableReader(_recognises, _read)
