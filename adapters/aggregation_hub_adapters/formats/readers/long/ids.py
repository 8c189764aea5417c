"""Which columns of a long table name the worker and the item: by their names, then their cells."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text, counted, quoted
from aggregation_hub_adapters.formats.cells import MISSING
from aggregation_hub_adapters.formats.columns import (
    CONTENT,
    guess,
    is_aside,
    is_key,
    listed,
    named,
    plain,
    with_role,
    words,
)
from aggregation_hub_adapters.formats.layout import holds_answers, is_constant, key_of

_NOBODY = (
    *MISSING,
    "null",
    "None",
    "N/A",
    "anonymous",
    "Anonymous",
    "unknown",
    "Unknown",
    "Deleted",
    "n/a",
    "none",
    "-",
    "-1",
    "?",
)
"""What programs write in place of an id that they do not have."""
_SAMPLE = 20_000
"""An id column is judged by this many first rows, unless they already show something amiss."""
_OVERLAP = 0.75
"""Items' names recur: among the rows, at most this share of them is distinct."""
_REPEATS = 0.25
"""Workers may revise some answers, but hardly more than this share."""


def worker_column(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """The worker's column. Of two with one name, such as user_id and user_name, the fuller."""
    alike = with_role(columns, "worker")
    if len(alike) > 1:
        gaps = {name: as_text(table[name]).isin(["", *_NOBODY]).sum() for name in alike}
        guess(alike, "worker")  # Two different names stay a question for the user.
        alike = [name for name in alike if gaps[name] == min(gaps.values())]
    if worker := guess(alike, "worker"):
        return worker
    # Such as crowd_worker or mturk_worker_id.
    endings = {name: ["".join(words(name)[-n:]) for n in (1, 2)] for name in columns}
    found = [name for name in columns if with_role(endings[name], "worker", slice(1))]
    if len(found) == 1:
        return found[0]
    raise InputError(
        f"cannot tell which column holds the worker. The header has {listed(list(table.columns))}. "
        "Name it with --worker. If each worker has a column, add --wide; if a file, "
        "--worker-from-file."
    )


def item_columns(columns: Sequence[str], *, label_is_known: bool) -> list[str]:
    """The columns of the item's key, from the surest names down to the last column left."""
    if item := guess(columns, "item", slice(1)):
        return [item]
    left, right = named(columns, "left"), named(columns, "right")
    if left and right:
        return [left, right]
    columns = _could_be_items(columns)
    # A bare "id" often numbers the rows, so "tweet_id" goes before it.
    ids = [name for name in columns if words(name)[1:][-1:] == ["id"]]
    ids = [name for name in ids if not with_role([name], "label")]
    if item := guess(columns, "item", slice(1, 2)) or (ids[0] if len(ids) == 1 else None):
        return [item]
    unnamed = [name for name in columns if not with_role([name], "label")]
    if (item := guess(columns, "item")) or (len(unnamed) == 1 and not label_is_known):
        return [item or unnamed[0]]
    if len(columns) == 1:
        return list(columns)
    raise InputError(
        f"cannot tell which column holds the item. It could be {listed(columns, 'or') or 'none'}. "
        "Name it with --item, or the columns of a key or a pair with --item A,B."
    )


def _could_be_items(columns: Sequence[str]) -> list[str]:
    return [
        name
        for name in columns
        if not (
            is_aside(name) or with_role([name], "worker") or with_role([name], "label", slice(1))
        )
    ]


def instead_of_row_ids(
    table: pd.DataFrame, item: str, worker: str, columns: Sequence[str], *, label_is_known: bool
) -> str | None:
    """The column that names the items, if `item` differs in every row and so only numbers them."""
    if plain(item) in ("item", "task") or not _differs_throughout(table[item]):
        return None
    found = []
    for name in _could_be_items(columns):
        is_named = bool(with_role([name], "item"))
        # A bare "id" is so often the row's that any overlap in a better column outweighs it.
        overlap = 1 if is_named and plain(item) == "id" else _OVERLAP
        if (is_named or label_is_known) and _names_items(
            table[name], table[worker], overlap=overlap
        ):
            found.append(name)
    if not found:
        return None
    best = with_role(found, "item")[:1] or found[:1]
    if any(
        len(table[[*best, name]].drop_duplicates()) > table[best[0]].nunique() for name in found
    ):
        raise InputError(
            f"{quoted(item)} differs in every row, so the item could be {listed(found, 'or')} "
            "instead. Name it with --item, or the columns of a key or a pair with --item A,B."
        )
    return best[0]


def instead_of_groups(
    table: pd.DataFrame, item: str, worker: str, columns: Sequence[str], warn: Callable[[str], None]
) -> str | None:
    """The column that names the items, if `item` names groups of them, such as their documents.

    Raises:
        InputError: It takes both `item` and another column to tell a worker's answers apart.
    """
    keys = [name for name in columns if is_key(name) and name != item]
    if not keys:
        return None
    rows = table[[item, worker, *keys]].head(_SAMPLE).apply(as_text)
    has_repeats = rows.duplicated([item, worker]).mean() > _REPEATS
    if with_role([item], "item", slice(1)) and not has_repeats:
        return None
    finer = [name for name in keys if _splits(rows, item, name, worker)]
    for name in sorted(finer, key=lambda name: -rows[name].nunique()):
        if is_constant(table[item], table[name]):
            warn(
                f"Each {quoted(item)} has several of {quoted(name)}, so the items were told apart "
                "by the latter. If that is wrong, name the item's column with --item."
            )
            return name
    if finer:
        doubt = (
            f"Rows with the same {quoted(item)} differ in {quoted(finer[0])}. If they are about "
            f"different items, add --item {item},{finer[0]}. If not, add --item {item}."
        )
        if has_repeats:
            raise InputError(doubt)
        warn(doubt)
    return None


def _splits(rows: pd.DataFrame, item: str, part: str, worker: str) -> bool:
    """Whether `part` cuts the items into smaller ones, on which workers still meet."""
    key = key_of(rows, [item, part])
    return bool(
        rows[part].ne("").all()
        and rows[item].nunique() < _OVERLAP * key.nunique()
        and not is_constant(rows[part], rows[worker])
        and _names_items(key, rows[worker], overlap=_OVERLAP)
    )


def _differs_throughout(cells: "pd.Series[Any]") -> bool:
    return as_text(cells.head(_SAMPLE)).is_unique and as_text(cells).is_unique


def _names_items(cells: "pd.Series[Any]", workers: "pd.Series[Any]", *, overlap: float) -> bool:
    """Whether under the share `overlap` of cells is distinct, yet workers rarely repeat one."""
    pairs = pd.DataFrame({"item": as_text(cells), "worker": as_text(workers)})
    distinct = len(pairs.drop_duplicates())
    return distinct > _OVERLAP * len(pairs) and pairs["item"].nunique() < overlap * distinct


def without_placeholders(
    table: pd.DataFrame, column: str, other: Sequence[str], warn: Callable[[str], None]
) -> pd.DataFrame:
    """The table with empty cells for an id such as NA that stands for many workers, or items.

    The sign is that it meets the same id in the `other` columns more than once.
    """
    if pd.api.types.is_numeric_dtype(table[column]):
        return table
    is_suspect = table[column].isin(_NOBODY)
    if not is_suspect.any():
        return table
    for text, rows in table[is_suspect].groupby(column, observed=True):
        if as_text(key_of(rows, other)).is_unique:
            warn(f'"{text}" in {quoted(column)} was read as an id. If it means none, delete it.')
        else:
            table = table.assign(**{column: as_text(table[column]).replace(str(text), "")})
            warn(f'Left out {counted(len(rows), "row")} whose {quoted(column)} is "{text}".')
    return table


def warn_of_mixed_items(
    table: pd.DataFrame, item: str, columns: Sequence[str], warn: Callable[[str], None]
) -> None:
    """Warns if the rows of one item show different texts or images."""
    content = named(columns, *CONTENT)
    if content and holds_answers(table[content].head(_SAMPLE), table[item].head(_SAMPLE)):
        warn(
            f"Rows with the same {quoted(item)} differ in {quoted(content)}, but were read as one "
            f"item. If they are not, add --item {content} or --item {item},{content}."
        )
