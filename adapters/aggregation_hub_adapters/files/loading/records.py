"""From JSON values to Label Studio's tasks or to a table."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from aggregation_hub import InputError
from aggregation_hub_adapters.files.columns import guess, is_usual
from aggregation_hub_adapters.files.loading import grid, limits

Record: TypeAlias = dict[str, Any]
Tasks: TypeAlias = Iterator[Record]

NESTED = "nested"
"""The key in `DataFrame.attrs` that marks a table made from worker, item and label."""


def read_records(values: Iterator[Any]) -> pd.DataFrame | Tasks:
    """A stream of tasks if these are Label Studio's, and otherwise a table of text."""
    head = list(islice(values, grid.HEAD))
    if len(head) == 1 and isinstance(head[0], dict) and not _is_task(head[0]):
        return _read_document(head[0])
    if not head:
        raise InputError("there are no answers: the file is empty.")
    if any(map(_is_task, head)):
        return map(_as_task, chain(head, values))
    if all(isinstance(value, list) for value in head):
        rows = [list(map(grid.cell_text, _listed(value))) for value in chain(head, values)]
        return grid.from_rows(rows[0], rows[1:])
    return _table(row for record in chain(head, values) for row in _rows(record))


def _read_document(document: Record) -> pd.DataFrame | Tasks:
    """One object: a wrapper around records, columns by name, or labels by worker and item."""
    members = list(document.values())
    has_worker = any(guess([key], "worker", slice(1)) for key in document if is_usual(key))
    lists = [member for member in members if _is_records(member)]
    if len(lists) == 1 and not has_worker:
        if not any(map(_is_task, lists[0])) and (flat := list(_rows(document))):
            return _table(flat)
        return map(_as_task, lists[0])
    if members and all(isinstance(member, list) for member in members):
        if len(set(map(len, members))) == 1 and has_worker:
            return _table(
                dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)
            )
    elif members and all(isinstance(member, dict) for member in members):
        if has_worker and grid.looks_like_header(list(document)):
            rows = dict.fromkeys(key for member in members for key in member)
            return _table({name: document[name].get(row) for name in document} for row in rows)
        table = _table(
            {"worker": worker, "item": item, "label": label}
            for worker, labels in document.items()
            for item, label in labels.items()
        )
        table.attrs[NESTED] = True
        return table
    if grid.looks_like_header(list(document)):
        return _table(_rows(document))
    return _table({"item": item, "label": label} for item, label in document.items())


def _is_records(value: Any) -> TypeGuard[list[Record]]:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _is_task(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    annotations = value.get("annotations", value.get("completions"))
    if _is_records(annotations):
        return "result" in annotations[0]
    is_stored = "result" in value and isinstance(value.get("task"), dict)
    return is_stored or (annotations == [] and isinstance(value.get("data"), dict))


def _as_task(value: Any) -> Any:
    """Target storage holds each annotation with its task inside it, not the other way round."""
    if isinstance(value, dict) and "result" in value and isinstance(value.get("task"), dict):
        return value["task"] | {"annotations": [value]}
    return value


def _rows(record: Any) -> Iterable[Record]:
    """A record, or each of the answers that it lists, with the record's other fields."""
    if not isinstance(record, dict):
        raise InputError("the JSON should be a list of objects with an item, worker and label.")
    for name, value in record.items():
        if _is_records(value) and grid.looks_like_header([*value[0]]):
            outer = {key: record[key] for key in record if key != name}
            return [inner | outer | {k: inner[k] for k in inner if k != "id"} for inner in value]
    return [record]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _table(records: Iterable[Record]) -> pd.DataFrame:
    positions: dict[str, int] = {}
    rows, cells = [], 0
    for record in records:
        for name in record:
            positions.setdefault(name, len(positions))
        cells += len(record)
        limits.check_shape(len(rows), len(positions), cells)
        rows.append([grid.cell_text(record.get(name)) for name in positions])
    return grid.from_rows(list(positions), rows)
