"""From JSON values to Label Studio's tasks or to a table."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.columns import with_role
from aggregation_hub_adapters.formats.loading import grid, limits

Record: TypeAlias = dict[str, Any]
Tasks: TypeAlias = Iterator[Record]

NESTED = "nested"
"""The key in `DataFrame.attrs` that marks a table made from worker, item and label."""

_REGION_KEYS = frozenset(("start", "startOffset", "offset", "x", "left"))


def read_records(values: Iterator[Any]) -> pd.DataFrame | Tasks:
    """A stream of tasks if these are Label Studio's, and otherwise a table of text."""
    head = list(islice(values, grid.HEAD))
    if not head:
        raise InputError("there are no answers: the file is empty.")
    if any(map(_is_task, head)):
        return map(_as_task, chain(head, values))
    if len(head) == 1 and isinstance(head[0], dict):
        return _read_document(head[0])
    if all(isinstance(value, list) for value in head):
        return _from_lists(chain(head, values))
    return to_table(chain(head, values))


def _read_document(document: Record) -> pd.DataFrame | Tasks:
    """One object: a record, a wrapper around records, or any of the shapes that pandas writes."""
    members = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_lists([document["columns"], *document["data"]])
    if members and all(isinstance(member, dict) for member in members):
        return _read_nested(document)
    if _names(document, "worker") or _names(document, "label"):
        return to_table([document])
    lists = [member for member in members if _is_records(member)]
    if len(lists) == 1 and any(map(_is_task, lists[0])):
        return map(_as_task, lists[0])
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
    if _names(first, "worker") or _names(first, "label"):
        return to_table({"key": key} | record for key, record in document.items())
    table = to_table(
        {"worker": worker, "item": item} | (label if isinstance(label, dict) else {"label": label})
        for worker, labels in document.items()
        for item, label in labels.items()
    )
    table.attrs[NESTED] = True
    return table


def _names(record: Record, role: str) -> list[str]:
    return with_role(record, role, slice(2 if role == "worker" else 1))


def _is_records(value: Any) -> TypeGuard[list[Record]]:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _records(values: Iterable[Any]) -> Iterator[Record]:
    for value in values:
        if not isinstance(value, dict):
            raise InputError("the JSON should be a list of objects with an item, worker and label.")
        yield value


def _is_task(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    annotations = value.get("annotations", value.get("completions"))
    if _is_records(annotations):
        return any(isinstance(annotation.get("result"), list) for annotation in annotations)
    is_stored = "result" in value and isinstance(value.get("task"), dict)
    return is_stored or (annotations == [] and isinstance(value.get("data"), dict))


def _as_task(value: Any) -> Any:
    """Target storage holds each annotation with its task inside it, not the other way round."""
    if isinstance(value, dict) and "result" in value and isinstance(value.get("task"), dict):
        return value["task"] | {"annotations": [value]}
    return value


def _rows(record: Record, unfolded: set[str]) -> Iterable[Record]:
    """A record, or each answer that it lists. The list's name is then added to `unfolded`."""
    lists = {name: value for name, value in record.items() if isinstance(value, list)}
    if not lists or "annotation_id" in record:
        return [record]
    has_worker = bool(_names(record, "worker"))
    for name, inner in lists.items():
        if _is_records(inner) and (
            _names(inner[0], "worker")
            or (_REGION_KEYS.isdisjoint(inner[0]) and grid.looks_like_header(list(inner[0])))
            or (_REGION_KEYS.isdisjoint(inner[0]) and not has_worker and _names({name: 0}, "label"))
        ):
            unfolded.add(name)
            outer = {key: record[key] for key in record if key != name}
            # An answer's own id must not replace that of its item, nor become a worker's item.
            kept = {"id": record["id"]} if "id" in record and not has_worker else {}
            return [outer | row | kept for row in inner]
    if workers := _names(lists, "worker"):
        columns = {
            name: each for name, each in lists.items() if len(each) == len(lists[workers[0]])
        }
        if (labels := _names(lists, "label")) and columns.keys().isdisjoint(labels):
            raise InputError(
                f"a record lists {len(lists[workers[0]]):,} in {quoted(workers[0])}, but "
                f"{len(lists[labels[0]]):,} in {quoted(labels[0])}. Give each worker one label, "
                "with null for no answer."
            )
        rows = zip(*columns.values(), strict=True)
        return [record | dict(zip(columns, row, strict=True)) for row in rows]
    return [record]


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
