"""Flattens JSON values into a table of text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.formats.cells import parse_cell
from aggregation_hub_adapters.formats.columns import is_aside, is_usual, with_role, words
from aggregation_hub_adapters.formats.loading import grid, limits

Record: TypeAlias = dict[str, Any]

NESTED = "nested"
"""The key in `DataFrame.attrs` that names the levels of a table made from objects in objects."""
ITEM_KEY = "item key"
"""The key in `DataFrame.attrs` for the columns that name an item which lay in a record's list."""

_REGION_KEYS = frozenset(("start", "startOffset", "start_offset", "offset", "x", "left"))
"""A list of objects with one of these keys is one answer's regions, not several answers."""
_MENUS = frozenset(("options", "choices", "candidates", "tokens", "messages", "turns"))
"""A list with one of these names is what was shown to the workers."""
_FILE_NAME = re.compile(r".\.(jpe?g|png|tiff?|wav|mp[34]|txt|pdf)$", re.IGNORECASE)


def table_of(head: Sequence[Any], values: Iterator[Any]) -> pd.DataFrame:
    """A table of text from a file's values, whose shape is told from `head`, the first few."""
    if len(head) == 1 and isinstance(head[0], dict):
        return _read_document(head[0])
    if all(isinstance(value, list) for value in head):
        return _from_lists(values)
    return to_table(values)


def records_of(table: pd.DataFrame) -> Iterator[Record]:
    """A table's rows, with the lists and objects in their cells parsed."""
    columns = [map(parse_cell, as_text(table[name]).tolist()) for name in table.columns]
    return (dict(zip(table.columns, row, strict=True)) for row in zip(*columns, strict=True))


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


def _is_columns(document: Record) -> bool:
    """Whether this is a list of cells for each column, as pandas' `to_dict("list")` gives."""
    lengths = {len(each) if isinstance(each, list) else 0 for each in document.values()}
    return len(lengths) == 1 and 0 not in lengths and bool(_names(document, "worker"))


def _is_answer(record: Record) -> bool:
    return bool(_names(record, "worker") or _names(record, "label"))


def _read_document(document: Record) -> pd.DataFrame:
    """One object: a record, a wrapper around records, or any of the shapes that pandas writes."""
    members = list(document.values())
    if _is_split_frame(document):
        return _from_lists([document["columns"], *document["data"]])
    if members and all(isinstance(member, dict) for member in members):
        return _read_nested(document)
    if _is_columns(document):
        return _from_lists([list(document), *map(list, zip(*members, strict=True))])
    if _is_answer(document):
        return to_table([document])
    lists = [member for member in members if is_records(member)]
    if lists and all(isinstance(member, list) for member in members) and len(members) > 1:
        key = "item" if _names(lists[0][0], "worker") else "worker"
        return to_table({key: name} | row for name in document for row in _records(document[name]))
    if len(lists) == 1:
        return to_table(lists[0])
    # Lists of labels by item are many and short. By worker, they would not name their items.
    is_by_item = all(len(member) < len(members) for member in members if isinstance(member, list))
    if grid.looks_like_header(list(document)) or not is_by_item:
        return to_table([document])
    return to_table({"item": item, "label": label} for item, label in document.items())


def _read_nested(document: dict[str, Record]) -> pd.DataFrame:
    """An object of objects: columns by name, records by id, or labels by worker and item."""
    first = next(iter(document.values()))
    if grid.looks_like_header(list(document)) and with_role(document, "item"):
        rows = dict.fromkeys(key for column in document.values() for key in column)
        return to_table({name: document[name].get(row) for name in document} for row in rows)
    has_lists = any(isinstance(value, list | dict) for value in first.values())
    if _is_answer(first) or (has_lists and any(map(is_usual, first))):
        return to_table({"key": key} | record for key, record in document.items())
    is_by_item = _are_ids(first, "worker") or _are_ids(document, "item")
    outer, inner = ("item", "worker") if is_by_item else ("worker", "item")
    table = to_table(
        {outer: first_key, inner: key} | (label if isinstance(label, dict) else {"label": label})
        for first_key, labels in document.items()
        for key, label in labels.items()
    )
    table.attrs[NESTED] = (outer, inner)
    return table


def _are_ids(keys: Iterable[str], role: str) -> bool:
    """Whether all keys read like the ids of workers or of items: "rater_1", or "cat.jpg"."""
    mark = _FILE_NAME if role == "item" else re.compile("@")
    return all(with_role(words(key)[:1], role) or mark.search(key) for key in keys)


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


class _Flattener:
    """Gives each answer that a record lists a row, with the fields of the records around it."""

    def __init__(self) -> None:
        self.spent: set[str] = set()
        """The names of the lists that became rows."""
        self.item_key: list[str] = []

    def rows(self, record: Record, key: Sequence[str] = ()) -> Iterable[Record]:
        """A record's rows. `key` is the fields that lead to it, if it is an item inside another."""
        lists = {name: value for name, value in record.items() if is_records(value)}
        # A row of Label Studio's JSON_MIN is one annotation, whatever lists it has.
        if not lists or ("annotation_id" in record and "annotator" in record):
            return [record]
        if name := _list_of_answers(record, lists):
            if key and not with_role(lists[name][0], "item", slice(1)):
                self.item_key = self.item_key or list(key)
            return self._answers(record, name)
        holding = (name for name, inner in lists.items() if any(map(_lists_workers, inner)))
        if not _names(record, "worker") and (name := next(holding, None)):
            return self._items(record, name, key or [_identifier(record)])
        return [record]

    def _answers(self, record: Record, name: str) -> Iterator[Record]:
        outer = self._without(record, name)
        # An answer's own id must not replace that of its item, nor become a worker's item.
        kept = {"id": record["id"]} if "id" in record and not _names(record, "worker") else {}
        for answer in record[name]:
            yield from self.rows(outer | answer | kept)

    def _items(self, record: Record, name: str, key: Sequence[str]) -> Iterator[Record]:
        outer = self._without(record, name)
        for number, item in enumerate(record[name], 1):
            own = {f"{name}.{field}" if field in outer else field: item[field] for field in item}
            if not _identifier(own):
                own[name] = number
            yield from self.rows(outer | own, [*filter(None, key), _identifier(own)])

    def _without(self, record: Record, name: str) -> Record:
        self.spent.add(name)
        return {field: value for field, value in record.items() if field != name}


def _identifier(record: Record) -> str:
    """The field that best names a record: an id, a usual name of items, or the first. Else ""."""
    fields = [name for name, value in record.items() if isinstance(value, str | int)]
    ids = [name for name in fields if words(name)[-1:] == ["id"]]
    return next(iter(ids or with_role(fields, "item") or fields), "")


def _lists_workers(record: Record) -> bool:
    """Whether a record lists answers that name their workers, or records that do."""
    firsts = (value[0] for value in record.values() if is_records(value))
    return any(_names(first, "worker") or _lists_workers(first) for first in firsts)


def _list_of_answers(record: Record, lists: dict[str, list[Record]]) -> str | None:
    """The name of the record's list of answers, if it has one."""
    found = [name for name, members in lists.items() if _is_answer_in(record, name, members[0])]
    return next(iter(with_role(found, "label") or found), None)


def _is_answer_in(record: Record, name: str, member: Record) -> bool:
    """Whether a member of the record's list `name` is an answer, and no option, turn or region."""
    is_named_as_labels = bool(with_role([name], "label", slice(1)))
    has_worker = bool(_names(record, "worker"))
    has_own_label = bool(_names({key: record[key] for key in record if key != name}, "label"))
    if with_role(member, "worker", slice(1)):
        return not is_aside(name)
    if name.casefold() in _MENUS or is_aside(name) or (has_worker and has_own_label):
        return False
    if _names(member, "worker"):
        # A "user" may just as well be who wrote a message that the item shows.
        return is_named_as_labels or not with_role(member, "item", slice(4, 5)) or _is_row(member)
    if not _REGION_KEYS.isdisjoint(member):
        return False
    if is_named_as_labels:
        return not has_worker or grid.looks_like_header(list(member))
    return _is_row(member) and not has_own_label and not _lists_workers(member)


def _is_row(member: Record) -> bool:
    return bool(with_role(member, "item") and with_role(member, "label"))


def _from_lists(lists: Iterable[Any]) -> pd.DataFrame:
    rows = [[*map(grid.cell_text, row if isinstance(row, list) else [row])] for row in lists]
    return grid.from_rows(rows[0], rows[1:])


def to_table(records: Iterable[Any]) -> pd.DataFrame:
    """A column of text for each key, and a row for each record or each answer that it lists."""
    flattener = _Flattener()
    table = flat_table(row for record in _records(records) for row in flattener.rows(record))
    # All that is left of such a list is the records that had no answers yet.
    spent = [n for n in flattener.spent if n in table and table[n].isin(["", "[]"]).all()]
    table = table.drop(columns=spent)
    if flattener.item_key:
        table.attrs[ITEM_KEY] = flattener.item_key
    return table


def flat_table(records: Iterable[Record]) -> pd.DataFrame:
    """A column of text for each key, and a row for each record."""
    names: dict[str, None] = {}
    rows: list[list[str]] = []
    cells = 0
    for record in records:
        if record.keys() != names.keys():
            names |= dict.fromkeys(record)
            limits.check_shape(len(rows), len(names), cells)
        cells += len(record)
        rows.append([grid.cell_text(record.get(name)) for name in names])
    return grid.from_rows(list(names), rows)
