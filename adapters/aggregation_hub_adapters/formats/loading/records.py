"""Flattens JSON values into a table of text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.columns import with_role
from aggregation_hub_adapters.formats.loading import grid, limits

Record: TypeAlias = dict[str, Any]

NESTED = "nested"
"""The key in `DataFrame.attrs` that marks a table made from worker, item and label."""

_REGION_KEYS = frozenset(("start", "startOffset", "offset", "x", "left"))
"""A list of objects with one of these keys is one answer's regions, not several answers."""


def table_of(head: Sequence[Any], values: Iterator[Any]) -> pd.DataFrame:
    """A table of text from a file's values, whose shape is told from `head`, the first few."""
    if len(head) == 1 and isinstance(head[0], dict):
        return _read_document(head[0])
    if all(isinstance(value, list) for value in head):
        return _from_lists(values)
    return to_table(values)


def wrapped_records(head: Sequence[Any]) -> list[Record]:
    """The records of a file that is one object around one list of them, or else an empty list."""
    if len(head) != 1 or not isinstance(document := head[0], dict):
        return []
    if _is_split_frame(document) or _is_answer(document):
        return []
    lists = [member for member in document.values() if is_records(member)]
    return lists[0] if len(lists) == 1 else []


def _is_split_frame(document: Record) -> bool:
    """Whether pandas wrote this with `orient="split"`."""
    return isinstance(document.get("columns"), list) and isinstance(document.get("data"), list)


def _is_answer(record: Record) -> bool:
    return bool(_names(record, "worker") or _names(record, "label"))


def _read_document(document: Record) -> pd.DataFrame:
    """One object: a record, a wrapper around records, or any of the shapes that pandas writes."""
    members = list(document.values())
    if _is_split_frame(document):
        return _from_lists([document["columns"], *document["data"]])
    if members and all(isinstance(member, dict) for member in members):
        return _read_nested(document)
    if _is_answer(document):
        return to_table([document])
    lists = [member for member in members if is_records(member)]
    if lists and all(isinstance(member, list) for member in members) and len(members) > 1:
        key = "item" if _names(lists[0][0], "worker") else "worker"
        return to_table({key: name} | row for name in document for row in _records(document[name]))
    if len(lists) == 1:
        return to_table(lists[0])
    if grid.looks_like_header(list(document)) or any(isinstance(m, list) for m in members[:1]):
        return to_table([document])
    return to_table({"item": item, "label": label} for item, label in document.items())


def _read_nested(document: dict[str, Record]) -> pd.DataFrame:
    """An object of objects: columns by name, records by id, or labels by worker and item."""
    first = next(iter(document.values()))
    if grid.looks_like_header(list(document)) and with_role(document, "item"):
        rows = dict.fromkeys(key for column in document.values() for key in column)
        return to_table({name: document[name].get(row) for name in document} for row in rows)
    if _is_answer(first):
        return to_table({"key": key} | record for key, record in document.items())
    table = to_table(
        {"worker": worker, "item": item} | (label if isinstance(label, dict) else {"label": label})
        for worker, labels in document.items()
        for item, label in labels.items()
    )
    table.attrs[NESTED] = True
    return table


def _names(record: Record, role: str) -> list[str]:
    """The record's keys that are likely to name a worker, or a label."""
    return with_role(record, role, slice(2 if role == "worker" else 1))


def is_records(value: Any) -> TypeGuard[list[Record]]:
    """Whether this is a list of one or more objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _records(values: Iterable[Any]) -> Iterator[Record]:
    for value in values:
        if not isinstance(value, dict):
            raise InputError("the JSON should be a list of objects with an item, worker and label.")
        yield value


def _rows(record: Record, unfolded: set[str]) -> Iterable[Record]:
    """A record's rows: itself, or one for each answer that it lists.

    The name of a list that was turned into rows is added to `unfolded`.
    """
    lists = {name: value for name, value in record.items() if isinstance(value, list)}
    # A row of Label Studio's JSON_MIN is one annotation, whatever lists it has.
    if not lists or "annotation_id" in record:
        return [record]
    has_worker = bool(_names(record, "worker"))
    for name, inner in lists.items():
        if is_records(inner) and _lists_answers(name, inner[0], has_worker):
            unfolded.add(name)
            outer = {key: record[key] for key in record if key != name}
            # An answer's own id must not replace that of its item, nor become a worker's item.
            kept = {"id": record["id"]} if "id" in record and not has_worker else {}
            return [outer | row | kept for row in inner]
    return _zip_parallel_lists(record, lists)


def _lists_answers(name: str, first: Record, has_worker: bool) -> bool:
    """Whether a record's list of objects holds answers, going by its name and first member."""
    if _names(first, "worker"):
        return True
    if not _REGION_KEYS.isdisjoint(first):
        return False
    is_named_as_labels = bool(with_role([name], "label", slice(1)))
    return grid.looks_like_header(list(first)) or (is_named_as_labels and not has_worker)


def _zip_parallel_lists(record: Record, lists: dict[str, list[Any]]) -> list[Record]:
    """A row for each worker in a list of workers, with their share of the lists as long as it."""
    if not (workers := _names(lists, "worker")):
        return [record]
    count = len(lists[workers[0]])
    columns = {name: each for name, each in lists.items() if len(each) == count}
    if (labels := _names(lists, "label")) and columns.keys().isdisjoint(labels):
        raise InputError(
            f"a record lists {count:,} in {quoted(workers[0])}, but "
            f"{len(lists[labels[0]]):,} in {quoted(labels[0])}. Give each worker one label, "
            "with null for no answer."
        )
    rows = zip(*columns.values(), strict=True)
    return [record | dict(zip(columns, row, strict=True)) for row in rows]


def _from_lists(lists: Iterable[Any]) -> pd.DataFrame:
    rows = [[*map(grid.cell_text, row if isinstance(row, list) else [row])] for row in lists]
    return grid.from_rows(rows[0], rows[1:])


def to_table(records: Iterable[Any]) -> pd.DataFrame:
    """A column of text for each key."""
    names: dict[str, None] = {}
    rows: list[list[str]] = []
    unfolded: set[str] = set()
    cells = 0
    for record in (row for each in _records(records) for row in _rows(each, unfolded)):
        if record.keys() != names.keys():
            names |= dict.fromkeys(record)
            limits.check_shape(len(rows), len(names), cells)
        cells += len(record)
        rows.append([grid.cell_text(record.get(name)) for name in names])
    table = grid.from_rows(list(names), rows)
    # All that is left of such a list is the records that had no answers yet.
    spent = [name for name in unfolded if name in table and table[name].isin(["", "[]"]).all()]
    return table.drop(columns=spent)
