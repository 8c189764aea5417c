"""A wide table: a row per item and a column per worker, or, as forms save it, the other way."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aggregation_hub import InputError, as_text
from aggregation_hub_adapters.formats.columns import (
    find_all,
    guess,
    is_aside,
    listed,
    with_role,
    words,
)
from aggregation_hub_adapters.formats.labels import MISSING
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.tables.layout import Layout, families

_VERDICT = re.compile(
    r"\b(gold|truth|true|correct|majority|consensus|final|adjudicat\w+|(dis)?agree\w*|mean|median"
    r"|average|avg|total|sum)\b|^label$"
)
_NUMBER = r"[+-]?[\d.,]+"
_COLUMN, _LABEL, _ROW = "\0column", "\0label", "row number"


def read_wide(table: pd.DataFrame, options: FileOptions) -> Layout:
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
    """A column that is surely named so, or a first one with a different cell in every row."""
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
    """Workers draw on the same labels, which tells them from texts and notes."""
    titled = [name for name in columns if with_role(words(name)[:1], "worker", slice(2))]
    titled = [name for name in titled if not is_aside(name)]
    named_so = (name for name in columns if not _VERDICT.search(" ".join(words(name))))
    texts = {name: as_text(table[name]) for name in named_so if not is_aside(name)}
    texts = {name: text.replace(options.alias).str.casefold() for name, text in texts.items()}
    # Counted as labels, R's NA would hide a worker who answered few items.
    blanks = ["", *map(str.casefold, MISSING)]
    cells = {name: own for name, text in texts.items() if len(own := text[~text.isin(blanks)])}
    if options.kind in ("number", "rating"):
        shares = {name: labels.str.fullmatch(_NUMBER).mean() for name, labels in cells.items()}
    else:
        users = Counter(label for labels in cells.values() for label in labels.unique())
        shared = pd.Index([label for label, count in users.items() if count > 1], dtype="str")
        shares = {name: (shared.get_indexer(each) >= 0).mean() for name, each in cells.items()}
    is_free = options.kind not in (None, "choice", "number", "rating")
    if len(titled) > 1 and options.kind not in (None, "choice"):
        return titled
    workers = [name for name, share in shares.items() if share >= 0.5 or (name in titled and share)]
    doubtful = [n for n, share in shares.items() if n not in workers and (share > 0.1 or is_free)]
    if len(titled) > 1:
        doubtful += [name for name in shares if (name in workers) != (name in titled)]
    if len(workers) < 2 or doubtful:
        raise InputError(
            f"cannot tell which of the columns {listed(columns)} are workers. "
            "Name them with --worker A,B,C."
        )
    return workers
