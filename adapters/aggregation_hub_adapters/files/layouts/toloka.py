"""Toloka's assignments."""

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.files.columns import find_all, named, prefixed
from aggregation_hub_adapters.files.layouts.layout import Layout, refused_by_status
from aggregation_hub_adapters.files.layouts.times import page_facts, to_timestamps
from aggregation_hub_adapters.files.options import FileOptions

_REFUSED = ("rejected", "skipped", "expired", "active")


def read_toloka(table: pd.DataFrame, options: FileOptions) -> Layout | None:
    columns = list(table.columns)
    inputs, outputs = prefixed(columns, "INPUT:"), prefixed(columns, "OUTPUT:")
    if not outputs:
        return None
    worker = named(columns, "ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
    task = named(columns, "ASSIGNMENT:task_id")
    if not (task or inputs or options.item):
        raise InputError("this Toloka export has no task id and no input. Download it with them.")
    labels = find_all(outputs, options.label, "--label") or outputs
    golden = {name: named(columns, f"GOLDEN:{name.partition(':')[2]}") for name in labels}
    started, submitted = (named(columns, f"ASSIGNMENT:{when}") for when in ("started", "submitted"))
    facts = {"timestamp": to_timestamps(table[when]) for when in (started, submitted) if when}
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
