"""A wide table: a row per item and a column per worker, or, as forms save it, the other way."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from aggregation_hub import KINDS, InputError, as_text, quoted
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.columns import (
    find_all,
    guess,
    is_aside,
    is_key,
    listed,
    with_role,
    words,
)
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND, rewritten
from aggregation_hub_adapters.formats.layout import OWN, ROW, Layout, families
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.wide.headers import (
    UNNAMED,
    with_first_row,
    without_other_rows,
)
from aggregation_hub_adapters.formats.readers.wide.workers import POINT_ZERO, worker_columns

_COLUMN, _LABEL = f"{OWN}column", f"{OWN}label"
_REPEATS = 0.1
"""Up to this share of the rows may be about an item for a second time."""


def _read(file: Loaded, options: FileOptions) -> Layout:
    warnings: list[str] = []
    table = with_first_row(file, warnings.append)
    columns = list(table.columns)
    workers = find_all(columns, options.worker, "--worker")
    item = find_all(columns, options.item, "--item")
    others = [name for name in columns if name not in (*workers, *item)]
    question = {options.label[0] if options.label else "label": _LABEL}
    if len(workers) == 1 and not item:
        items = [name for name in others if not is_aside(name)]
        table = without_other_rows(table, workers, items, warnings.append)
        return Layout(
            name=f"a wide table of the items {listed(items)}",
            table=_melted(table, workers, items),
            item=[_COLUMN],
            worker=workers[0],
            labels=question,
            warnings=warnings,
            roles={"item": f"the columns {listed(items)}", "label": "their cells"},
        )
    if not item:
        item = _item(table, others, options)
        if not workers:
            _refuse_a_row_per_worker(table, item, others)
        item = _whole_key(table, item, others, warnings.append)
    others = [name for name in others if name not in item]
    table = without_other_rows(table, item, workers or others, warnings.append)
    workers = workers or worker_columns(table, others, options, warnings.append)
    if not item:
        table, item = table.assign(**{ROW: np.arange(len(table)) + 1}), [ROW]
    data = [name for name in columns if name not in (*item, *workers)]
    return Layout(
        name=f"a wide table of the workers {listed(workers)} (item: {', '.join(item)})",
        table=_melted(table, item + data, workers),
        item=item,
        worker=_COLUMN,
        labels=question,
        data=data,
        warnings=warnings,
        roles={"worker": f"the columns {listed(workers)}", "label": "their cells"},
    )


def _melted(table: pd.DataFrame, kept: list[str], columns: Sequence[str]) -> pd.DataFrame:
    """A row for each filled cell of `columns`."""
    if not columns:
        raise InputError("no column holds answers. Drop --wide.")
    cells = pd.concat([as_text(table[name]) for name in columns], ignore_index=True)
    filled = np.flatnonzero(cells != "")
    column, row = np.divmod(filled, len(table))
    melted = table[kept].take(row).reset_index(drop=True)
    labels = rewritten(pd.Series(cells.array.take(filled)), _in_one_form)
    melted[_COLUMN], melted[_LABEL] = pd.Index(list(columns), dtype=TEXT_DTYPE)[column], labels
    return melted


def _in_one_form(labels: list[str]) -> list[str]:
    """The labels with 1 for 1.0, if the table has both forms."""
    whole = [re.sub(POINT_ZERO, r"\1", label) for label in labels]
    return whole if len(set(whole)) < len(labels) else labels


def _item(table: pd.DataFrame, columns: Sequence[str], options: FileOptions) -> list[str]:
    """The item's column: one with a clear name, or a first one whose cells all differ."""
    if item := guess(columns, "item", slice(3)):
        return [item]
    if by_row := guess(columns, "worker"):
        raise InputError(
            f'if each row is one worker\'s, add --worker "{by_row}". '
            "If each is an item, name its column with --item."
        )
    numbered = {name for family in families(columns).values() for name in family.values()}
    first = [name for name in columns[:1] if name not in numbered or _holds_ids(table, name)]
    first = [name for name in first if as_text(table[name]).is_unique]
    by_name = with_role(columns, "item")[:1]
    if by_name and all(map(is_aside, first)):
        return by_name
    if first and KINDS[options.kind or DEFAULT_KIND].numeric:
        numbers = pd.to_numeric(as_text(table[first[0]]).str.replace(",", "."), errors="coerce")
        if numbers.notna().all() and not (
            numbers.is_monotonic_increasing and all(numbers % 1 == 0)
        ):
            raise InputError(
                f"the numbers in {quoted(first[0])} could be ids or answers. Name the item's "
                "column with --item, or all the workers' with --worker A,B,C."
            )
    return first


def _refuse_a_row_per_worker(table: pd.DataFrame, item: list[str], columns: Sequence[str]) -> None:
    """Raises if the rows have names such as rater1, or the other columns such as item1."""
    if not item or with_role(item, "item"):
        return
    rows = (words(cell)[:1] for cell in as_text(table[item[0]]))
    titles = [words(name)[:1] for name in columns if name not in item]
    are_items = len(titles) > 1 and all(with_role(each, "item", slice(2)) for each in titles)
    if are_items or all(with_role(each, "worker", slice(1)) for each in rows):
        raise InputError(
            f'if each row is one worker\'s, add --worker "{item[0]}". '
            f'If each is an item, add --item "{item[0]}".'
        )


def _whole_key(
    table: pd.DataFrame, item: list[str], columns: Sequence[str], warn: Callable[[str], None]
) -> list[str]:
    """The item's key, with a second id if it takes that to tell the rows apart."""
    if not item or as_text(table[item[0]]).duplicated().mean() <= _REPEATS:
        return item
    for name in filter(is_key, columns):
        if name not in item and not table.duplicated([*item, name]).any():
            key = [name] if as_text(table[name]).is_unique else [*item, name]
            warn(
                f"{quoted(item[0])} recurs, so the items were told apart by {listed(key)}. "
                "If that is wrong, name the item's column with --item."
            )
            return key
    return item


def _holds_ids(table: pd.DataFrame, column: str) -> bool:
    """Whether the first column of a table without a header counts up, or is unlike the next."""
    if column != UNNAMED.format(1):
        return False
    ids, beside = as_text(table[column]), as_text(table.iloc[:, 1])
    counts_up = pd.to_numeric(ids, errors="coerce").diff()[1:].eq(1).all()
    return (counts_up and len(ids) > 2) or not ids.isin(beside).any()


READER = TableReader(recognises=lambda file, options: options.wide, read=_read)
