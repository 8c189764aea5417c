"""A long table: a row per answer."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.formats.columns import (
    TRUTH,
    find_all,
    guess,
    is_aside,
    listed,
    named,
    plain,
    with_role,
    words,
)
from aggregation_hub_adapters.formats.layout import (
    POSITION,
    Layout,
    is_constant,
    is_true,
    key_of,
    refused_by_status,
    unfold,
)
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import NESTED
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.times import to_seconds, to_timestamps

_SECONDS = ("seconds", "lead_time", "time_spent", "work_time", "work_time_in_seconds")
_TIMESTAMP = ("timestamp", "updated_at", "submitted_at", "submit_time", "created_at", "datetime")
_REFUSALS = {
    "rejected": ("rejected",),
    "skipped": ("skipped", "was_cancelled"),
    "tainted": ("tainted",),
}


def _read(file: Loaded, options: FileOptions) -> Layout:
    table = unfold(file.table, options.label)
    columns = [name for name in table.columns if name != POSITION]
    item = find_all(columns, options.item, "--item")
    worker = find_all(columns, options.worker, "--worker")
    labels = find_all(columns, options.label, "--label")
    spare = [name for name in columns if name not in (*item, *worker, *labels)]
    seconds, timestamp = named(spare, *_SECONDS), named(spare, *_TIMESTAMP, "date")
    prefill = named(spare, "prefill")
    marks = {reason: mark for reason, names in _REFUSALS.items() if (mark := named(spare, *names))}

    def rest() -> list[str]:
        taken = (*item, *worker, *labels, seconds, timestamp, prefill, *marks.values())
        return [name for name in spare if name not in taken]

    if not worker and not options.worker_from_file:
        worker = [_worker(rest(), columns)]
    item = item or _item(table, rest(), options)
    labels = labels or [_label(table, item, rest())]
    question = named(rest(), "question", "question_id")
    if question and (len(labels) > 1 or is_constant(table[question], key_of(table, item))):
        question = None
    facts: dict[str, pd.Series[Any]] = {}
    if seconds:
        facts["seconds"] = to_seconds(table[seconds])
    if timestamp:
        facts["timestamp"] = to_timestamps(table[timestamp])
    if prefill and len(labels) == 1:
        facts["prefill"] = as_text(table[prefill])
    refused = refused_by_status(table, named(rest(), "status", "assignment_status"), [*_REFUSALS])
    for reason, mark in marks.items():
        refused[reason] = is_true(table[mark]) | refused.get(reason, False)
    truth = named(rest(), *TRUTH) if len(labels) == 1 and not question else None
    return Layout(
        name=_name(table, item, worker, labels),
        table=table,
        item=item,
        worker=worker[0] if worker else None,
        labels={label: label for label in labels},
        data=[name for name in rest() if name != question],
        gold={labels[0]: table[truth]} if truth else {},
        facts=facts,
        refused=refused,
        question=question,
    )


def _worker(columns: Sequence[str], every: Sequence[str]) -> str:
    if worker := guess(columns, "worker"):
        return worker
    # Such as crowd_worker or mturk_worker_id.
    endings = {name: ["".join(words(name)[-n:]) for n in (1, 2)] for name in columns}
    found = [name for name in columns if with_role(endings[name], "worker", slice(1))]
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"cannot tell which column holds the worker. The header has {listed(every)}. Name it "
        "with --worker. If each worker has a column, add --wide; if a file, --worker-from-file."
    )


def _item(table: pd.DataFrame, columns: Sequence[str], options: FileOptions) -> list[str]:
    """The columns of the item's key, from the surest names down to the last column left."""
    if item := guess(columns, "item", slice(1)):
        return [item]
    left, right = named(columns, "left"), named(columns, "right")
    if left and right:
        return [left, right]
    columns = [name for name in columns if not is_aside(name) and not with_role([name], "worker")]
    columns = [name for name in columns if not with_role([name], "label", slice(1))]
    # A bare "id" often numbers the rows, so "tweet_id" goes before it.
    ids = [name for name in columns if words(name)[1:][-1:] == ["id"]]
    ids = [name for name in ids if not with_role([name], "label")]
    if item := guess(columns, "item", slice(1, 2)) or (ids[0] if len(ids) == 1 else None):
        return [item]
    item = guess(columns, "item")
    if item and not options.worker_from_file and table[item].is_unique:
        others = [name for name in columns if name != item and not table[name].is_unique]
        item = guess(others, "item") or item
    unnamed = [name for name in columns if not with_role([name], "label")]
    if item or (len(unnamed) == 1 and not options.label):
        return [item or unnamed[0]]
    if len(columns) == 1:
        return list(columns)
    raise InputError(
        f"cannot tell which column holds the item. It could be {listed(columns, 'or') or 'none'}. "
        "Name it with --item, or the columns of a key or a pair with --item A,B."
    )


def _label(table: pd.DataFrame, item: Sequence[str], columns: Sequence[str]) -> str:
    """The label's column: one with a clear name, or else the one on which workers differ."""
    if label := guess(columns, "label", slice(1)):
        return label
    key = key_of(table, item)
    columns = [name for name in columns if not is_aside(name) and not named([name], *TRUTH)]
    columns = [name for name in columns if plain(name) != "id"]
    candidates = [name for name in columns if not is_constant(table[name], key)]
    if label := guess(candidates, "label", slice(2)) if candidates else guess(columns, "label"):
        return label
    if len(candidates := candidates or columns) == 1:
        return candidates[0]
    if not candidates:
        raise InputError(
            "cannot tell which column holds the label. "
            f"The header has {listed(list(table.columns))}. Name it with --label."
        )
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


READER = TableReader(recognises=lambda file, options: True, read=_read)
