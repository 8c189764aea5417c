"""A long table: a row per answer."""

from collections.abc import Sequence

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.files.columns import find_all, guess, listed, named, plain
from aggregation_hub_adapters.files.layouts.layout import (
    POSITION,
    Layout,
    is_constant,
    key_of,
    refused_by_status,
)
from aggregation_hub_adapters.files.layouts.times import to_seconds, to_timestamps
from aggregation_hub_adapters.files.loading.records import NESTED
from aggregation_hub_adapters.files.options import FileOptions

_SECONDS = ("seconds", "lead_time", "time_spent", "work_time", "work_time_in_seconds")
_TIMESTAMP = ("timestamp", "updated_at", "submitted_at", "submit_time", "created_at", "datetime")


def read_long(table: pd.DataFrame, options: FileOptions) -> Layout:
    columns = [name for name in table.columns if name != POSITION]
    item = find_all(columns, options.item, "--item")
    worker = find_all(columns, options.worker, "--worker")
    labels = find_all(columns, options.label, "--label")
    seconds, timestamp = named(columns, *_SECONDS), named(columns, *_TIMESTAMP, "date")
    status = named(columns, "status")

    def rest() -> list[str]:
        return [
            name for name in columns if name not in (*item, *worker, *labels, seconds, timestamp)
        ]

    if not worker and not options.worker_from_file:
        worker = [guess(rest(), "worker") or _no_worker(columns)]
    item = item or _item(rest())
    labels = labels or [guess(rest(), "label") or _only_candidate(table, item, rest())]
    question = named(rest(), "question")
    if question and (len(labels) > 1 or is_constant(table[question], key_of(table, item))):
        question = None
    facts = {"seconds": (seconds, to_seconds), "timestamp": (timestamp, to_timestamps)}
    return Layout(
        name=_name(table, item, worker, labels),
        table=table,
        item=item,
        worker=worker[0] if worker else None,
        labels={label: label for label in labels},
        data=[name for name in rest() if name != question],
        facts={
            fact: read(table[column])
            for fact, (column, read) in facts.items()
            if column and column not in (*item, *labels)
        },
        refused=refused_by_status(
            table, status if status in rest() else None, ("rejected", "skipped")
        ),
        question=question,
    )


def _no_worker(columns: Sequence[str]) -> str:
    raise InputError(
        f"cannot tell which column holds the worker. The columns are {listed(columns)}. Name it "
        "with --worker. If each worker has a column, add --wide; if a file, --worker-from-file."
    )


def _item(columns: Sequence[str]) -> list[str]:
    if item := guess(columns, "item", slice(1)):
        return [item]
    left, right = named(columns, "left"), named(columns, "right")
    if left and right:
        return [left, right]
    # A bare "id" often numbers the rows, so "tweet_id" goes before it.
    ids = [name for name in columns if name.lower().endswith(("_id", " id"))]
    ids = [name for name in ids if not guess([name], "label") and not guess([name], "worker")]
    ids = [name for name in ids if plain(name) not in ("rowid", "assignmentid", "batchid")]
    if item := guess(columns, "item", slice(1, 2)) or (
        ids[0] if len(ids) == 1 else guess(columns, "item")
    ):
        return [item]
    raise InputError(
        f"cannot tell which column holds the item. It could be {listed(columns, 'or') or 'none'}. "
        "Name it with --item, or the columns of a key or a pair with --item A,B."
    )


def _only_candidate(table: pd.DataFrame, item: Sequence[str], columns: Sequence[str]) -> str:
    """The one column that is left, or else the one on which workers differ."""
    key = key_of(table, item)
    candidates = [name for name in columns if not is_constant(table[name], key)] or columns
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise InputError(f"no column holds a label. The columns are {listed(list(table))}.")
    raise InputError(
        f"cannot tell which column holds the label. It could be {listed(candidates, 'or')}. "
        "Name it with --label, once for each question."
    )


def _name(table: pd.DataFrame, item: list[str], worker: list[str], labels: list[str]) -> str:
    if table.attrs.get(NESTED):
        return "nested JSON of worker, item and label"
    roles = {"item": item, "worker": worker, "label": labels}
    unusual = [
        f"{role}: {', '.join(names)}"
        for role, names in roles.items()
        if names and list(map(plain, names)) != [role]
    ]
    return f"a long table ({'; '.join(unusual)})" if unusual else "a long table"
