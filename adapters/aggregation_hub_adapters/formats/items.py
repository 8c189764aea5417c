"""Reads a table of the items' own data, and joins it to the answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from aggregation_hub import Dataset, InputError, as_text, counted, join_key, quoted
from aggregation_hub.provisional import TEXT_DTYPE, AnyPath
from aggregation_hub_adapters.formats.columns import guess, listed, named
from aggregation_hub_adapters.formats.loading import blamed_on, from_frame, load


def with_item_table(
    dataset: Dataset,
    source: AnyPath | pd.DataFrame,
    warn: Callable[[str], None],
    *,
    key: Sequence[str] = (),
    encoding: str = "utf-8",
) -> Dataset:
    """The dataset with the table's columns in its item table, where they win over the answers'.

    `key` is the columns that name an item in the answers, which the table may have too.
    """
    loaded = (
        load(source, encoding)[0] if isinstance(source, AnyPath) else from_frame(source, "items")
    )
    with blamed_on(loaded.place):
        data = _by_item(loaded.table, key)
        answered = pd.Index([], dtype=TEXT_DTYPE).append([q.item_ids for q in dataset.questions])
        missing = answered.unique().difference(data.index, sort=False)
        if len(missing) and len(missing) == answered.nunique():
            raise InputError(
                f"none of its items has an answer. It has {quoted(data.index[0])}, where the "
                f"answers have {quoted(missing[0])}. Name the items alike in both."
            )
    if len(missing):
        warn(
            f"{loaded.place} has no row for {counted(len(missing), 'item')} with answers, "
            f"such as {quoted(missing[0])}."
        )
    return replace(dataset, items=_joined(dataset.items, data))


def _by_item(table: pd.DataFrame, key: Sequence[str]) -> pd.DataFrame:
    """The table's other columns, indexed by item id. A row may be repeated, but not changed."""
    id_columns = _id_columns(list(table.columns), key)
    parts = [table[name] for name in id_columns]
    ids = pd.Index(as_text(parts[0]) if len(parts) == 1 else join_key(parts)).rename(None)
    data = table.drop(columns=id_columns).set_axis(ids)[ids != ""]
    if not len(data):
        raise InputError("there are no items in it.")
    repeated = data[data.index.duplicated(keep=False)]
    for name in repeated:
        versions = as_text(repeated[name]).groupby(level=0).nunique()
        if (versions > 1).any():
            raise InputError(
                f"the item {quoted(str(versions.idxmax()))} has rows that differ in "
                f"{quoted(str(name))}. Keep one row for each item."
            )
    return data[~data.index.duplicated()]


def _id_columns(columns: Sequence[str], key: Sequence[str]) -> list[str]:
    names = [part for name in key for part in ([name] if name in columns else name.split(","))]
    as_in_answers = [found for name in names if (found := named(columns, name))]
    if names and len(as_in_answers) == len(names):
        return as_in_answers
    if item := named(columns, "item") or guess(columns, "item"):
        return [item]
    raise InputError(f'a table of items needs a column "item". It has {listed(columns)}.')


def _joined(own: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    if own.empty:
        return data
    joined = data.combine_first(own)
    return joined[list(dict.fromkeys([*own.columns, *data.columns]))]
