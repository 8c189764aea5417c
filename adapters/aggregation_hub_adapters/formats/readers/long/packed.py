"""Tables with a row per item that holds several workers' answers, as data sets are published.

Each form is a function that gives the table with a row per answer, or None if it is not that form.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from aggregation_hub import InputError, as_text, quoted
from aggregation_hub_adapters.formats.cells import as_records, parse_cell
from aggregation_hub_adapters.formats.columns import matching, named, with_role, words
from aggregation_hub_adapters.formats.layout import POSITION, ROW, families, unfold
from aggregation_hub_adapters.formats.loading import limits
from aggregation_hub_adapters.formats.loading.grid import cell_text
from aggregation_hub_adapters.formats.loading.records import Record, flat_table
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers.long.lists import (
    JOINERS,
    are_counts,
    are_signed_pairs,
    are_voters_by_label,
    joiner_of,
    members_of,
    pairs_of,
    voters_of,
)

_SAMPLE = 200
"""The form is told from this many rows."""
_TALLY = re.compile(r"\b(counts?|counter|shares?|dist\w*|soft|prob\w*|freq\w*|tally)\b")
"""Matches the names of columns that sum the answers up by label."""


class Unpacked(NamedTuple):
    """A table with a row per answer, and the columns that the unpacking settled."""

    table: pd.DataFrame
    form: str = ""
    worker: str | None = None
    label: str | None = None


class _Packed(NamedTuple):
    """A table, its first rows as text, and the columns that flags or names give a role."""

    table: pd.DataFrame
    sample: Mapping[str, Sequence[str]]
    workers: Sequence[str]
    labels: Sequence[str]
    options: FileOptions
    warn: Callable[[str], None]


def unpack(table: pd.DataFrame, options: FileOptions, warn: Callable[[str], None]) -> Unpacked:
    """The table with a row for each answer, which is the table itself unless it is packed."""
    table = _with_named_fields(table, [*options.item, *options.worker, *options.label])
    if options.worker_from_file:
        return Unpacked(table)
    columns = list(table.columns)
    sample = {name: as_text(table[name].head(_SAMPLE)).tolist() for name in columns}
    workers = _with_role(columns, "worker", options.worker)
    labels = _with_role(columns, "label", options.label)
    workers = [name for name in workers if options.worker or name not in labels]
    packed = _Packed(table, sample, workers, labels, options, warn)
    forms = (
        _numbered_columns,
        _records,
        _signed_members,
        _objects,
        _parallel_lists,
        _unsigned_lists,
    )
    return next(filter(None, (form(packed) for form in forms)), Unpacked(table))


def _with_role(columns: Sequence[str], role: str, given: Sequence[str]) -> list[str]:
    """The columns that a flag names, or else those whose name ends in a usual one for `role`."""
    if given:
        return [column for name in given for column in matching(columns, name)]
    ranks = slice(2 if role == "worker" else 1)
    ending = [name for name in columns if with_role(words(name)[-1:], role, ranks)]
    return with_role(columns, role, ranks) or ending


def _with_named_fields(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The table with a column for each name such as meta.worker, a field of a column's objects."""
    for name in names:
        column, _, key = name.partition(".")
        if name not in table and column in table and key:
            objects = map(parse_cell, as_text(table[column]))
            fields = [
                cell_text(each.get(key)) if isinstance(each, dict) else "" for each in objects
            ]
            table = table.assign(**{name: fields}) if any(fields) else table
    return table


def _spread(
    table: pd.DataFrame, replaced: Sequence[str], answers: Sequence[Sequence[Record]]
) -> pd.DataFrame:
    """A row for each of each row's `answers`, whose fields come in place of `replaced`."""
    rows = [row for row, own in enumerate(answers) for _ in own]
    if not rows:
        raise InputError(f"there are no answers: {quoted(replaced[0])} is empty in every row.")
    fields = flat_table(answer | {ROW: row} for row, own in enumerate(answers, 1) for answer in own)
    # An answer's own id must not replace that of its item.
    fields = fields.drop(columns=["id"] if "id" in table and "id" in fields else [])
    kept = table[[name for name in table if name not in (*replaced, *fields)]]
    counts = pd.Series(map(len, answers), table.index)
    limits.check_text(sum(int((as_text(kept[name]).str.len() * counts).sum()) for name in kept))
    return pd.concat([kept.take(rows).reset_index(drop=True), fields], axis=1)


def _parsed(cells: Sequence[str], opening: str) -> list[Any]:
    """The lists or objects in the filled cells, if most of them start with one of `opening`."""
    filled = [cell for cell in cells if cell]
    parsed = [parse_cell(cell) for cell in filled if cell.startswith(tuple(opening))]
    parsed = [each for each in parsed if not isinstance(each, str)]
    return parsed if 2 * len(parsed) > len(filled) else []


def _column(packed: _Packed, name: str) -> Iterator[Any]:
    return map(parse_cell, as_text(packed.table[name]))


def _is_signed(packed: _Packed) -> bool:
    """Whether each row names one worker. A number of workers is no name."""
    return any(not _is_count(n) and not _is_packed(packed.sample[n]) for n in packed.workers)


def _is_packed(cells: Sequence[str]) -> bool:
    return bool(_parsed(cells, "[{") or joiner_of(cells))


def _is_count(name: str) -> bool:
    return words(name)[0] in ("n", "num", "number", "total") if words(name) else False


def _numbered_columns(packed: _Packed) -> Unpacked | None:
    """worker_1, label_1, worker_2, label_2."""
    numbered = families(list(packed.table.columns))
    workers = with_role(numbered, "worker", slice(2))
    if packed.workers or len(workers) != 1:
        return None
    numbers = numbered[workers[0]].keys()
    if sum(family.keys() == numbers for family in numbered.values()) < 2:
        return None
    table = packed.table.assign(**{ROW: range(1, len(packed.table) + 1)})
    table = unfold(table, workers).drop(columns=POSITION)
    return Unpacked(table, "numbered columns of workers and their answers", workers[0])


def _records(packed: _Packed) -> Unpacked | None:
    """[{"worker": "ana", "label": "cat"}], or {"worker": ["ana"], "label": ["cat"]}."""
    is_signed = _is_signed(packed)
    for name, cells in packed.sample.items():
        if is_signed and name not in packed.workers:
            continue
        first = next(filter(None, map(as_records, _parsed(cells, "[{"))), None)
        if first and _with_role(list(first[0]), "worker", packed.options.worker):
            answers = [as_records(cell) or () for cell in _column(packed, name)]
            return Unpacked(_spread(packed.table, [name], answers), f"answers in {quoted(name)}")
    return None


def _signed_members(packed: _Packed) -> Unpacked | None:
    """{"cat": ["ana", "ben"]}, or [["ana", "cat"]], or "ana:cat;ben:dog"."""
    if packed.workers:
        return None
    for name in packed.labels if packed.options.label else packed.sample:
        sample, cells = packed.sample[name], as_text(packed.table[name])
        is_about_labels = name in packed.labels or with_role(words(name), "label", slice(1))
        if is_about_labels and are_voters_by_label(sample):
            rows = list(map(voters_of, cells))
        elif name in packed.labels and are_signed_pairs(sample, joiner := joiner_of(sample)):
            rows = [pairs_of(cell, joiner) for cell in cells]
            packed.warn(f"The first part of each pair in {quoted(name)} was read as its worker.")
        else:
            continue
        for number, (cell, row) in enumerate(zip(cells, rows, strict=True), 1):
            if not row and cell not in ("", "[]") and not isinstance(parse_cell(cell), dict):
                raise InputError(f"record {number:,} names no workers in {quoted(name)}.")
        answers = [[{"worker": worker, name: label} for worker, label in row] for row in rows]
        form = f"workers and their labels in {quoted(name)}"
        return Unpacked(_spread(packed.table, [name], answers), form, "worker", name)
    return None


def _objects(packed: _Packed) -> Unpacked | None:
    """{"ana": "cat", "ben": "dog"}, or with an object for each answer."""
    if _is_signed(packed):
        return None
    is_settled = packed.options.label or any(_is_packed(packed.sample[n]) for n in packed.labels)
    candidates = packed.labels if is_settled else list(packed.sample)
    name = next((name for name in candidates if _maps_workers(packed, name)), None)
    if name is None:
        return None
    worker = next(iter(packed.options.worker), "worker")
    answers = [
        [
            (answer if isinstance(answer, dict) else {name: answer}) | {worker: key}
            for key, answer in (cell.items() if isinstance(cell, dict) else ())
        ]
        for cell in _column(packed, name)
    ]
    table = _spread(packed.table, [name, *packed.workers], answers)
    form = f"an object from worker to answer in {quoted(name)}"
    return Unpacked(table, form, worker, name if name in table else None)


def _maps_workers(packed: _Packed, name: str) -> bool:
    """Whether a column's objects go by worker, and not by label or by question."""
    objects = _parsed(packed.sample[name], "{")
    keys = {key for each in objects for key in each}
    listed = (cell for column in packed.workers if column != name for cell in packed.sample[column])
    named_workers = {word for cell in listed for word in re.findall(r"[\w@.-]+", cell)}
    if not keys or keys <= named_workers:
        return bool(keys)
    if all(with_role(words(key)[:1], "worker") or "@" in key for key in keys):
        return True
    if name not in (*packed.labels, *packed.workers) or _is_tally(name, objects):
        return False
    # Workers give the same labels, where questions have labels of their own.
    givers = {(key, cell_text(value)) for each in objects for key, value in each.items()}
    if max(Counter(value for _, value in givers).values()) == 1 and not packed.options.label:
        return False
    if not packed.options.label and all(value.isdigit() for _, value in givers):
        packed.warn(
            f"The keys in {quoted(name)}, such as {quoted(min(keys))}, were read as workers. "
            "If they are labels with their counts, the file does not say who gave which."
        )
    return True


def _is_tally(name: str, objects: Sequence[Record]) -> bool:
    """Whether objects give a number for each label: by their name, or as all sum to the same."""
    if not all(isinstance(value, int | float) for each in objects for value in each.values()):
        return False
    sums = {round(sum(each.values()), 1) for each in objects}
    return bool(_TALLY.search(" ".join(words(name)))) or (len(sums) == 1 and len(objects) > 2)


def _parallel_lists(packed: _Packed) -> Unpacked | None:
    """["ana", "ben"] beside ["cat", "dog"], or "ana,ben" beside "cat,dog"."""
    for worker in packed.workers:
        is_list = bool(_parsed(packed.sample[worker], "["))
        joiner = None if is_list else joiner_of(packed.sample[worker])
        if not (is_list or joiner) and worker.casefold().endswith("s"):
            # One worker's name may have a space, so this takes a plural such as "annotators".
            joiner = joiner_of(packed.sample[worker], " ")
        if not (is_list or joiner):
            continue
        lists = _lists_as_long_as(packed, worker, joiner)
        if len(lists) > 1:
            answers = [
                [dict(zip(lists, answer, strict=True)) for answer in zip(*row, strict=True)]
                for row in zip(*lists.values(), strict=True)
            ]
            others = [name for name in lists if name != worker]
            return Unpacked(
                _spread(packed.table, list(lists), answers),
                f"lists of answers beside the workers in {quoted(worker)}",
                worker,
                others[0] if len(others) == 1 else None,
            )
        if is_list:
            raise InputError(
                f"{quoted(worker)} lists several workers, but no other column has as many labels. "
                "The file may hold only their consensus."
            )
    return None


def _lists_as_long_as(packed: _Packed, worker: str, joiner: str | None) -> dict[str, list[Any]]:
    """Each row's members, for every column that has as many in each row as there are workers."""

    def members(name: str) -> list[list[Any]]:
        mark = joiner and (joiner_of(packed.sample[name]) or joiner)
        return [members_of(cell, mark) for cell in as_text(packed.table[name])]

    workers = members(worker)
    lists = {}
    is_spaced = joiner == " "
    packed_columns = (name for name, cells in packed.sample.items() if _is_packed(cells))
    for name in [worker, *packed.labels] if is_spaced else packed_columns:
        own = members(name)
        pairs = [(len(mine), len(theirs)) for mine, theirs in zip(own, workers, strict=True)]
        uneven = [row for row, (mine, theirs) in enumerate(pairs) if mine != theirs]
        several = [mine == theirs for mine, theirs in pairs if theirs > 1]
        if not uneven:
            lists[name] = own
        elif name in packed.labels and (
            2 * sum(several) > len(several) if joiner else _parsed(packed.sample[name], "[")
        ):
            mine, theirs = pairs[uneven[0]]
            raise InputError(
                f"record {uneven[0] + 1:,} lists {theirs:,} in {quoted(worker)}, but {mine:,} in "
                f"{quoted(name)}. Give each worker one label, with null or nothing for no answer."
            )
    return lists


def _unsigned_lists(packed: _Packed) -> Unpacked | None:
    """["cat", "cat", "dog"] or "cat,cat,dog", with no workers. One answer repeats no label."""
    if any(not _is_count(name) for name in packed.workers):
        return None
    for name in packed.labels or with_role(packed.sample, "label", slice(2)):
        sample = packed.sample[name]
        joiner = None if _parsed(sample, "[") else joiner_of(sample, f"{JOINERS}#")
        lists = [members_of(cell, joiner) for cell in sample]
        if any(len({cell_text(label).strip() for label in each}) < len(each) for each in lists):
            _refuse_other_lists(packed, name, lists)
            packed.warn(
                f"{quoted(name)} does not say who gave each label, so a place in the list stands "
                "for a worker. Unless it is always the same person's, use --method majority, and "
                "ignore the workers' scores. If each file is one worker's, add --worker-from-file."
            )
            answers = [
                [
                    {"worker": f"place {place}", name: label}
                    for place, label in enumerate(members_of(cell, joiner), 1)
                ]
                for cell in as_text(packed.table[name])
            ]
            table = _spread(packed.table, [name], answers)
            return Unpacked(table, f"a list of labels in {quoted(name)}", "worker", name)
    return None


def _refuse_other_lists(packed: _Packed, name: str, lists: Sequence[Sequence[Any]]) -> None:
    """Raises if a place in the lists stands for a class or a word, and not for a worker."""
    if are_counts(lists):
        raise InputError(
            f"the numbers in {quoted(name)} have the same sum in every record, so they look like "
            "counts by class. They do not say who gave which label. Use a file that does."
        )
    tokens = named(packed.sample, "tokens", "words")
    if tokens and [len(members_of(cell, " ")) for cell in packed.sample[tokens]] == [
        *map(len, lists)
    ]:
        raise InputError(
            f"{quoted(name)} has a label for each of the {quoted(tokens)}, not for each worker. "
            "Give the labels as spans, or give each word a row."
        )
