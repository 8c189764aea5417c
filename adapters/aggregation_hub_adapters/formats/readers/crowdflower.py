"""The full report of CrowdFlower, Figure Eight and Appen."""

from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.formats.columns import find_all, is_aside, listed, named, prefixed
from aggregation_hub_adapters.formats.layout import (
    Layout,
    holds_answers,
    is_true,
    json_cells,
    unfold,
    unpacking,
)
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import flat_table
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.times import page_facts, to_timestamps

_JUDGMENT = ("worker_id", "tainted", "started_at", "created_at")
_JSON_KEYS = {"id", "data", "results"}


def _recognises(file: Loaded, options: FileOptions) -> bool:
    system = prefixed(map(_as_exported, file.table.columns), "_")
    is_report = named(system, "_unit_id") and named(system, "_worker_id", "_trusted_judgments")
    return bool(is_report) or _JSON_KEYS.issubset(file.table.columns)


def _read(file: Loaded, options: FileOptions) -> Layout:
    table = unfold(file.table, options.label)
    if _JSON_KEYS.issubset(table.columns):
        table = _from_json(table)
    table = table.rename(columns=_as_exported)
    columns = list(table.columns)
    system = prefixed(columns, "_")
    unit, worker = named(system, "_unit_id"), named(system, "_worker_id")
    if not (unit and worker):
        raise InputError("this report is aggregated already. Download the full report instead.")
    own = [name for name in columns if not name.lower().startswith(("_", "orig_"))]
    golden = {name: column for name in own if (column := named(own, f"{name}_gold"))}
    own = [name for name in own if not name.lower().endswith(("_gold", "_gold_reason"))]
    labels = (
        find_all(columns, options.label, "--label")
        or [
            name
            for name in own
            if (name in golden and as_text(table[golden[name]]).ne("").any())
            or (holds_answers(table[name], table[unit]) and not is_aside(name))
        ]
        or [name for name in own if name in golden]
    )
    if not labels:
        raise InputError(f"the label could be {listed(own, 'or')}. Name it with --label.")
    started, created, tainted = (named(system, n) for n in ("started_at", "created_at", "tainted"))
    facts = {}
    if started and created:
        began, ended = (to_timestamps(table[when], day_first=False) for when in (started, created))
        facts = page_facts(began, ended, table[worker])
    return Layout(
        name="a CrowdFlower or Appen report",
        table=table,
        item=[unit],
        worker=worker,
        labels={name: name for name in labels},
        data=[name for name in (*own, *golden.values()) if name not in labels],
        gold={name: table[column] for name, column in golden.items()},
        facts=facts,
        refused={"tainted": is_true(table[tainted])} if tainted else {},
        list_separator="\n",
    )


def _as_exported(name: str) -> str:
    """A column's name without the X that R puts before a leading underscore."""
    return name[1:] if name.startswith("X_") else name


def _from_json(units: pd.DataFrame) -> pd.DataFrame:
    """The JSON report, in the columns of the full report."""

    def row(unit: str, data: dict[str, Any], judgment: dict[str, Any]) -> dict[str, Any]:
        system = {f"_{name}": judgment.get(name) for name in _JUDGMENT}
        return {"_unit_id": unit} | system | data | dict(judgment["data"])

    with unpacking("a CrowdFlower or Appen report"):
        data, results = (json_cells(units, name, "{}") for name in ("data", "results"))
        return flat_table(
            row(unit, own, judgment)
            for unit, own, result in zip(units["id"], data, results, strict=True)
            for judgment in result.get("judgments", ())
        )


READER = TableReader(_recognises, _read)
