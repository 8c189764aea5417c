"""A long table: a row per answer, or a row per item in which several answers are packed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text, quoted
from aggregation_hub_adapters.formats.columns import (
    TRUTH,
    find_all,
    guess,
    is_aside,
    listed,
    named,
    plain,
    with_role,
)
from aggregation_hub_adapters.formats.layout import (
    POSITION,
    ROW,
    Layout,
    is_constant,
    is_true,
    key_of,
    refused_by_status,
    unfold,
)
from aggregation_hub_adapters.formats.loading.records import ITEM_KEY, NESTED
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.long import ids
from aggregation_hub_adapters.formats.readers.long.packed import unpack
from aggregation_hub_adapters.formats.times import to_seconds, to_timestamps

QUESTION = ("question", "question_id")
"""The names of a column that may say which question a row answers."""

_SECONDS = ("seconds", "lead_time", "time_spent", "work_time", "work_time_in_seconds")
_TIMESTAMP = ("timestamp", "updated_at", "submitted_at", "submit_time", "created_at", "datetime")
_FIRST_ROWS = (1_000, 50_000)
"""Workers mostly differ somewhere in so many rows, which saves reading them all."""
_TELLING_AGREEMENTS = 6
_REFUSALS: dict[str, tuple[str, ...]] = {
    "rejected": ("rejected",),
    "skipped": ("skipped", "was_cancelled"),
    "tainted": ("tainted",),
    "draft": (),
    "discarded": (),
}
"""Each status that does not count, with the names of true-or-false columns that say the same."""


def read_long(table: pd.DataFrame, options: FileOptions) -> Layout:
    """The layout of any table, from the options, its columns' names and its cells."""
    warnings: list[str] = []
    unpacked = unpack(table, options, warnings.append)
    item_key, nested = table.attrs.get(ITEM_KEY), table.attrs.get(NESTED)
    table = unfold(unpacked.table, options.label)
    columns = [name for name in table.columns if name != POSITION]
    item = find_all(columns, options.item, "--join-on" if options.join_on else "--item")
    worker = find_all(columns, options.worker or [*filter(None, [unpacked.worker])], "--worker")
    labels = find_all(columns, options.label or [*filter(None, [unpacked.label])], "--label")
    spare = [name for name in columns if name not in (*item, *worker, *labels)]
    spare = [name for name in spare if not (unpacked.form and name == ROW)]
    seconds, timestamp = named(spare, *_SECONDS), named(spare, *_TIMESTAMP, "date")
    prefill = named(spare, "prefill")
    marks = {reason: mark for reason, names in _REFUSALS.items() if (mark := named(spare, *names))}

    def rest() -> list[str]:
        taken = (*item, *worker, *labels, seconds, timestamp, prefill, *marks.values())
        return [name for name in spare if name not in taken]

    if not worker and not options.worker_from_file:
        worker = [ids.worker_column(table, rest())]
    if not item and item_key:
        item = _shortest_key(table, item_key)
    elif not item and unpacked.form:
        item = _item_of_rows(table, rest())
    elif not item:
        item = _item(table, rest(), worker, labels, warnings.append)
    if not labels:
        # Beside packed answers, a column "label" is usually their consensus.
        own = [
            name for name in rest() if unpacked.form and not is_constant(table[name], table[ROW])
        ]
        labels = [_label(table, item, own or rest())]
    if len(item) == 1 and not options.item:
        ids.warn_of_mixed_items(table, item[0], rest(), warnings.append)
    if len(worker) == 1:
        table = ids.without_placeholders(table, worker[0], item, warnings.append)
    if nested and not options.item and table["worker"].nunique() > table["item"].nunique():
        warnings.append(
            f"The {nested[0]}s are taken to be the outer keys, which makes more workers than "
            "items. If it is the other way round, add --item worker --worker item."
        )
    question = named(rest(), *QUESTION)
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
        name=_name(unpacked.form, nested, item, worker, labels),
        table=table,
        item=item,
        worker=worker[0] if worker else None,
        labels={label: label for label in labels},
        data=[name for name in rest() if name != question],
        gold={labels[0]: table[truth]} if truth else {},
        facts=facts,
        refused=refused,
        question=question,
        warnings=warnings,
    )


def _item(
    table: pd.DataFrame,
    columns: Sequence[str],
    worker: Sequence[str],
    labels: Sequence[str],
    warn: Callable[[str], None],
) -> list[str]:
    """The item's columns by their names, unless the cells show that those name rows or groups."""
    item = ids.item_columns(columns, label_is_known=bool(labels))
    if len(item) > 1 or not worker:
        return item
    is_known = bool(labels or with_role(columns, "label", slice(1)))
    other = ids.instead_of_row_ids(table, item[0], worker[0], columns, label_is_known=is_known)
    if other and plain(item[0]) != "id":
        warn(
            f"{quoted(item[0])} differs in every row, so the items were told apart by "
            f"{quoted(other)}. If that is wrong, name the item's column with --item."
        )
    if not other and not named(columns, *QUESTION):
        other = ids.instead_of_groups(table, item[0], worker[0], columns, warn)
    return [other] if other else item


def _item_of_rows(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """For unpacked answers: a column that tells the file's rows apart, or else their numbers."""
    rows = table[ROW]
    shared = [name for name in columns if is_constant(table[name], rows)]
    if own := with_role([name for name in columns if name not in shared], "item", slice(1)):
        return own[:1]
    shared = [name for name in shared if not as_text(table[name].head(1)).str.startswith("{").any()]
    with suppress(InputError):
        item = ids.item_columns(shared, label_is_known=True)
        if plain(item[0]) in ("item", "task") or is_constant(rows, key_of(table, item)):
            return item
    keys = [name for name in shared if is_constant(rows, table[name])]
    return [*with_role(keys, "item"), *(key for key in keys if plain(key).endswith("id")), ROW][:1]


def _shortest_key(table: pd.DataFrame, key: Sequence[str]) -> list[str]:
    """For items inside records: their own id if it is unique in the file, or else the whole key."""
    is_enough = plain(key[-1]).endswith("id") and is_constant(key_of(table, key), table[key[-1]])
    return list(key[-1:] if is_enough else key)


def _label(table: pd.DataFrame, item: Sequence[str], columns: Sequence[str]) -> str:
    """The label's column: one with a clear name, or else the one on which workers differ."""
    clear = guess(columns, "label", slice(1))
    if clear and not _is_unanimous(table, clear, item):
        return clear
    key = key_of(table, item)
    columns = [name for name in columns if not is_aside(name) and not named([name], *TRUTH)]
    columns = [name for name in columns if plain(name) != "id"]
    candidates = [name for name in columns if not is_constant(table[name], key)]
    if clear:
        if rivals := [name for name in candidates if not table[name].is_unique]:
            raise InputError(
                f"{quoted(clear)} is the same in all of an item's rows, as a consensus would be, "
                f"while workers differ in {listed(rivals)}. Name the answers' column with --label."
            )
        return clear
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


def _is_unanimous(table: pd.DataFrame, label: str, item: Sequence[str]) -> bool:
    """Whether workers always agree, on more answers than chance would explain."""
    for rows in (*map(table.head, _FIRST_ROWS), table):
        if not is_constant(rows[label], key := key_of(rows, item)):
            return False
    return bool(key.duplicated().sum() >= _TELLING_AGREEMENTS)


def _name(
    form: str, nested: Sequence[str] | None, item: list[str], worker: list[str], labels: list[str]
) -> str:
    if nested:
        return f"nested JSON of {', '.join(nested)} and label"
    roles = {"item": item, "worker": worker, "label": labels}
    unusual = [
        f"{role}: {', '.join(names)}"
        for role, names in roles.items()
        if names and list(map(plain, names)) != [role]
    ]
    name = f"a table with {form}" if form else "a long table"
    return f"{name} ({'; '.join(unusual)})" if unusual else name


READER = TableReader(
    lambda file, options: True, lambda file, options: read_long(file.table, options)
)
