"""From answers about two things to items that are pairs."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray, renumber
from aggregation_hub.model import Pairs, Values
from aggregation_hub.model.values import PARSE_ERRORS
from aggregation_hub.reading.cells import as_text, encode, join_key


class Members(NamedTuple):
    """Each row's two members, as positions in `ids`, or -1 for an empty cell."""

    left: IntArray
    right: IntArray
    ids: "pd.Index[str]"


def encode_members(table: pd.DataFrame) -> Members:
    """Codes for the columns `left` and `right`, and the ids that both refer to."""
    codes, ids = encode(pd.concat([table["left"], table["right"]], ignore_index=True))
    return Members(codes[: len(table)], codes[len(table) :], ids)


def as_items(table: pd.DataFrame, values_type: type[Values[Any]]) -> pd.DataFrame:
    """The table with the columns `item` and `swapped`.

    Unless the pairs have ids of their own, (a, b) and (b, a) are one item. Its order is the one in
    which most workers saw it, and `swapped` marks the rows that have the other.
    """
    if values_type.picks_a_side:
        table = table.assign(label=sides_from_winners(table, values_type))
    if "item" in table:
        return table.assign(swapped=False)
    members = encode_members(table)
    swapped = _against_the_usual_order(members)
    return table.assign(item=_pair_ids(_turned(members, swapped)), swapped=swapped)


def pairs_in(rows: IntArray, members: Members, table: pd.DataFrame) -> Pairs:
    """The pairs of these rows in their own order, with only the members that they have."""
    chosen = Members(members.left[rows], members.right[rows], members.ids)
    left, right, ids = _turned(chosen, table["swapped"].to_numpy()[rows])
    (left, right), is_used = renumber(np.array([left, right]), len(ids))
    return Pairs(ids[is_used], left, right)


def sides_from_winners(table: pd.DataFrame, values_type: type[Values[Any]]) -> "pd.Series[str]":
    """The labels as text, with "left" or "right" where a cell names that member instead."""
    label = as_text(table["label"])
    own_words = [text for text in label.unique().tolist() if _is_label(text, values_type)]
    is_name = ~label.isin(["", *own_words])
    sides = label.mask(is_name & (label == as_text(table["left"])), "left")
    return sides.mask(is_name & (label == as_text(table["right"])), "right")


def _is_label(text: str, values_type: type[Values[Any]]) -> bool:
    try:
        values_type.parse(text)
    except PARSE_ERRORS:
        return False
    return True


def _against_the_usual_order(members: Members) -> BoolArray:
    """Which rows show their pair the other way round from most of the pair's rows."""
    left, right, ids = members
    code_count = len(ids) + 1  # -1 is a code too.
    pairs, _ = pd.factorize(np.minimum(left, right) * code_count + np.maximum(left, right))
    is_backwards = left > right
    mostly_backwards = np.bincount(pairs, is_backwards) * 2 > np.bincount(pairs)
    return np.not_equal(is_backwards, mostly_backwards[pairs])


def _turned(members: Members, rows: BoolArray) -> Members:
    """The members, with left and right changing places in the given rows."""
    left, right, ids = members
    return Members(np.where(rows, right, left), np.where(rows, left, right), ids)


def _pair_ids(members: Members) -> Any:
    """Each row's `left|right`, or a missing value where it lacks a member."""
    left, right, ids = members
    is_whole = (left >= 0) & (right >= 0)
    codes = np.full(len(left), -1)
    codes[is_whole], distinct = pd.factorize(left[is_whole] * len(ids) + right[is_whole])
    names = join_key([pd.Series(ids[side]) for side in np.divmod(distinct, len(ids) or 1)])
    return names.array.take(codes, allow_fill=True)
