"""A wide table: a row per item and a column per worker, or, as forms save it, the other way."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from aggregation_hub import KINDS, InputError, as_text
from aggregation_hub_adapters.formats.columns import (
    find_all,
    guess,
    is_aside,
    listed,
    with_role,
    words,
)
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND, MISSING, is_plain_choice
from aggregation_hub_adapters.formats.layout import Layout, families
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader

_VERDICT = re.compile(
    r"\b(gold|truth|true|correct|majority|consensus|final|adjudicat\w+|(dis)?agree\w*|mean|median"
    r"|average|avg|total|sum)\b|^label$"
)
"""Matches the names of columns that sum the workers up, and so are no workers."""
_NUMBER = r"[+-]?[\d.,]+"
_COLUMN, _LABEL, _ROW = "\0column", "\0label", "row number"
_WORKER_SHARE = 0.5
"""A column is a worker's if at least this share of its cells look like answers."""
_STRAY_SHARE = 0.1
"""Up to this share, a column of notes may match by chance. Between the two, the user is asked."""


def _read(file: Loaded, options: FileOptions) -> Layout:
    table = file.table
    columns = list(table.columns)
    workers = find_all(columns, options.worker, "--worker")
    item = find_all(columns, options.item, "--item")
    others = [name for name in columns if name not in (*workers, *item)]
    question = {options.label[0] if options.label else "label": _LABEL}
    if len(workers) == 1 and not item:
        items = [name for name in others if not is_aside(name)]
        name = f"a wide table of the items {listed(items)}"
        return Layout(name, _melted(table, workers, items), [_COLUMN], workers[0], question)
    if not (item := item or _item(table, others)):
        table, item = table.assign(**{_ROW: np.arange(len(table)) + 1}), [_ROW]
    workers = workers or _workers(table, [name for name in others if name not in item], options)
    data = [name for name in columns if name not in (*item, *workers)]
    name = f"a wide table of the workers {listed(workers)} (item: {', '.join(item)})"
    return Layout(name, _melted(table, item + data, workers), item, _COLUMN, question, data)


def _melted(table: pd.DataFrame, kept: list[str], columns: Sequence[str]) -> pd.DataFrame:
    """A row for each filled cell of `columns`."""
    if not columns:
        raise InputError("no column holds answers. Drop --wide.")
    cells = pd.concat([as_text(table[name]) for name in columns], ignore_index=True)
    filled = np.flatnonzero(cells != "")
    column, row = np.divmod(filled, len(table))
    melted = table[kept].take(row).reset_index(drop=True)
    melted[_COLUMN] = pd.Index(columns)[column]
    melted[_LABEL] = cells.array.take(filled)
    return melted


def _item(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The item's column: one with a clear name, or a first one whose cells all differ."""
    if item := guess(columns, "item", slice(3)):
        return [item]
    if by_row := guess(columns, "worker"):
        raise InputError(
            f'if each row is one worker\'s, add --worker "{by_row}". '
            "If each is an item, name its column with --item."
        )
    numbered = {name for family in families(columns).values() for name in family.values()}
    first = [name for name in columns[:1] if name not in numbered]
    first = [name for name in first if as_text(table[name]).is_unique]
    by_name = with_role(columns, "item")[:1]
    return by_name if by_name and all(map(is_aside, first)) else first


def _workers(table: pd.DataFrame, columns: Sequence[str], options: FileOptions) -> list[str]:
    """The workers' columns, told from texts and notes by their names and their shared labels."""
    values = KINDS[options.kind or DEFAULT_KIND]
    titled = [name for name in columns if with_role(words(name)[:1], "worker", slice(2))]
    titled = [name for name in titled if not is_aside(name)]
    if len(titled) > 1 and not is_plain_choice(values):
        return titled
    shares = _answer_shares(_candidate_cells(table, columns, options), numeric=values.numeric)
    workers = [
        name
        for name, share in shares.items()
        if share >= _WORKER_SHARE or (name in titled and share)
    ]
    # Two workers rarely give the very same text or regions, so a low share proves nothing there.
    shares_tell = values.numeric or is_plain_choice(values)
    doubtful = [
        name
        for name, share in shares.items()
        if name not in workers and (share > _STRAY_SHARE or not shares_tell)
    ]
    if len(titled) > 1:
        doubtful += [name for name in shares if (name in workers) != (name in titled)]
    if len(workers) < 2 or doubtful:
        raise InputError(
            f"cannot tell which of the columns {listed(columns)} are workers. "
            "Name them with --worker A,B,C."
        )
    return workers


def _candidate_cells(
    table: pd.DataFrame, columns: Sequence[str], options: FileOptions
) -> dict[str, "pd.Series[str]"]:
    """The filled cells, in lower case, of each column whose name does not rule out a worker."""
    # Counted as labels, R's NA would hide a worker who answered few items.
    blanks = ["", *map(str.casefold, MISSING)]
    cells = {}
    for name in columns:
        if not is_aside(name) and not _VERDICT.search(" ".join(words(name))):
            texts = as_text(table[name]).replace(options.alias).str.casefold()
            if len(filled := texts[~texts.isin(blanks)]):
                cells[name] = filled
    return cells


def _answer_shares(cells: Mapping[str, "pd.Series[str]"], *, numeric: bool) -> dict[str, float]:
    """For each column, the share of cells that are numbers, or that another column has too."""
    if numeric:
        return {name: labels.str.fullmatch(_NUMBER).mean() for name, labels in cells.items()}
    users = Counter(label for labels in cells.values() for label in labels.unique())
    shared = pd.Index([label for label, count in users.items() if count > 1], dtype="str")
    return {name: (shared.get_indexer(each) >= 0).mean() for name, each in cells.items()}


READER = TableReader(recognises=lambda file, options: options.wide, read=_read)
