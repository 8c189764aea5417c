"""Toloka's assignments."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.columns import find_all, named, prefixed
from aggregation_hub_adapters.formats.labels import rewritten, split_at_commas
from aggregation_hub_adapters.formats.layout import (
    Layout,
    json_cells,
    refused_by_status,
    unfold,
    unpacking,
)
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import flat_table
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.times import page_facts, to_timestamps

_REFUSED = ("rejected", "skipped", "expired", "active")
_REGION = re.compile(r'"(left|points|offset|start)"')
_JSON_KEYS = {"tasks", "solutions", "user_id"}


def _recognises(file: Loaded, options: FileOptions) -> bool:
    columns = file.table.columns
    return _JSON_KEYS.issubset(columns) or bool(prefixed(columns, "OUTPUT:"))


def _read(file: Loaded, options: FileOptions) -> Layout:
    table = unfold(file.table, options.label)
    if _JSON_KEYS.issubset(table.columns):
        table = _from_json(table)
    columns = list(table.columns)
    inputs, outputs = prefixed(columns, "INPUT:"), prefixed(columns, "OUTPUT:")
    if not outputs:
        raise InputError("there are no answers: none of these assignments has a solution.")
    if prefixed(columns, "CONFIDENCE:") and not prefixed(columns, "ASSIGNMENT:"):
        raise InputError("these results are aggregated already. Download the assignments instead.")
    worker = named(columns, "ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
    task = named(columns, "ASSIGNMENT:task_id")
    if not (task or inputs or options.item):
        raise InputError("this Toloka export has no task id and no input. Download it with them.")
    labels = find_all(outputs, options.label, "--label") or outputs
    golden = {name: named(columns, f"GOLDEN:{name.partition(':')[2]}") for name in labels}
    if not _JSON_KEYS.issubset(file.table.columns):
        arrays = [*labels, *filter(None, golden.values())]
        table = table.assign(**{name: _with_brackets(table[name], options) for name in arrays})
    started, submitted = (named(columns, f"ASSIGNMENT:{when}") for when in ("started", "submitted"))
    facts = {"timestamp": to_timestamps(table[when])} if (when := submitted or started) else {}
    if worker and started and submitted:
        facts = page_facts(to_timestamps(table[started]), facts["timestamp"], table[worker])
    return Layout(
        name="Toloka assignments",
        table=table,
        item=[task] if task else inputs,
        worker=worker,
        labels={name: name for name in labels},
        data=[*inputs, *filter(None, golden.values())],
        gold={name: table[column] for name, column in golden.items() if column},
        facts=facts,
        refused=refused_by_status(table, named(columns, "ASSIGNMENT:status"), _REFUSED),
    )


def _with_brackets(cells: "pd.Series[Any]", options: FileOptions) -> "pd.Series[str]":
    """The cells with arrays as JSON. The TSV has only their members, joined by commas."""

    def as_regions(text: str) -> str:
        unescaped = text.replace("\\,", ",") if text.startswith(("{", "[")) else text
        return f"[{unescaped}]" if text.startswith("{") and _REGION.search(text) else unescaped

    cells = rewritten(cells, lambda texts: list(map(as_regions, texts)))
    return cells if options.kind else rewritten(cells, split_at_commas)


def _from_json(assignments: pd.DataFrame) -> pd.DataFrame:
    """The JSON of the API, in the columns of the TSV."""

    unsolved: dict[str, Any] = {}

    def rows() -> Iterator[dict[str, Any]]:
        pages = (json_cells(assignments, name, "[]") for name in ("tasks", "solutions"))
        for about, tasks, solutions in zip(assignments.to_dict("records"), *pages, strict=True):
            for task, solution in zip_longest(tasks, solutions, fillvalue=unsolved):
                known = (task.get("known_solutions") or [{}])[0]
                status = {key: about.get(key) for key in ("user_id", "status", "submitted")}
                parts = {
                    "INPUT": task["input_values"],
                    "OUTPUT": solution.get("output_values", {}),
                    "GOLDEN": known.get("output_values", {}),
                    "ASSIGNMENT": status | {"task_id": task["id"], "started": about.get("created")},
                }
                yield {f"{part}:{k}": v for part, own in parts.items() for k, v in own.items()}

    with unpacking("Toloka's assignments"):
        return flat_table(rows())


READER = TableReader(_recognises, _read)
