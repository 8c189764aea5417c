"""From answers about two things to items that are pairs."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub.arrays import TEXT_DTYPE, BoolArray, IntArray, rank, renumber
from aggregation_hub.model import Pairs, Values
from aggregation_hub.model.values import PARSE_ERRORS
from aggregation_hub.reading.cells import Encoded, as_arrow, as_text, encode, in_order, key_part

_NO_MEMBER = -2
"""Differs from the code of every member, and from that of an empty cell."""


class Members(NamedTuple):
    """Each row's two members, as positions in `ids`, or -1 for an empty cell."""

    left: IntArray
    right: IntArray
    ids: "pd.Index[str]"


class PairRows(NamedTuple):
    """A table of answers on pairs, with codes for its cells."""

    table: pd.DataFrame
    """With the columns `item` and `swapped`."""
    items: Encoded
    labels: Encoded
    members: Members


def encode_pairs(table: pd.DataFrame, values_type: type[Values[Any]]) -> PairRows:
    """Gives each row an item.

    Unless the pairs have ids of their own, (a, b) and (b, a) are one item. Its order is the one in
    which most workers saw it, and `swapped` marks the rows that have the other.
    """
    members, labels = _encode_members(table), encode(table["label"])
    if values_type.picks_a_side:
        labels = _as_sides(labels, members, values_type)
    if "item" in table:
        return PairRows(table.assign(swapped=False), encode(table["item"]), labels, members)
    items, swapped = _encode_items(members)
    # Only messages read this column, so it is not worth spelling out or checking.
    codes = pa.array(items.codes.astype(np.int32), mask=items.codes < 0)
    ids = pd.arrays.ArrowExtensionArray(
        pa.DictionaryArray.from_arrays(codes, as_arrow(items.texts))
    )
    return PairRows(table.assign(item=ids, swapped=swapped), items, labels, members)


def pairs_in(rows: IntArray, members: Members, table: pd.DataFrame) -> Pairs:
    """The pairs of these rows in their own order, with only the members that they have."""
    left, right = members.left[rows], members.right[rows]
    swapped = table["swapped"].to_numpy()[rows]
    (left, right), is_used = renumber(_turned(left, right, swapped), len(members.ids))
    return Pairs(members.ids[is_used], left, right)


def sides_from_winners(table: pd.DataFrame, values_type: type[Values[Any]]) -> "pd.Series[str]":
    """The labels as text, with "left" or "right" where a cell names that member instead."""
    codes, texts = _as_sides(encode(table["label"]), _encode_members(table), values_type)
    return as_text(pd.Series(texts.array.take(codes, allow_fill=True), index=table.index))


def _encode_members(table: pd.DataFrame) -> Members:
    """Codes for the columns `left` and `right`, and the ids that both refer to."""
    codes, ids = encode(pd.concat([table["left"], table["right"]], ignore_index=True))
    return Members(codes[: len(table)], codes[len(table) :], ids)


def _as_sides(labels: Encoded, members: Members, values_type: type[Values[Any]]) -> Encoded:
    """The labels, with "left" or "right" where a cell names that member of its pair instead."""
    member_named = members.ids.get_indexer(labels.texts)
    is_member = member_named >= 0
    if not is_member.any():
        return labels
    # A member may be called "tie", but a cell with that word still means the label.
    is_member[is_member] = [
        not _is_label(text, values_type) for text in labels.texts[is_member].tolist()
    ]
    named = np.append(np.where(is_member, member_named, _NO_MEMBER), _NO_MEMBER)[labels.codes]
    left, right = len(labels.texts), len(labels.texts) + 1
    codes = np.where(named == members.left, left, labels.codes)
    codes = np.where(named == members.right, right, codes)
    # An empty cell has the code -1, which is that of the last text.
    texts = labels.texts.append(pd.Index(["left", "right", ""], dtype=TEXT_DTYPE))
    codes, is_used = renumber(codes, len(texts))
    sides = encode(pd.Series(texts[is_used]))
    return Encoded(sides.codes[codes], sides.texts)


def _is_label(text: str, values_type: type[Values[Any]]) -> bool:
    try:
        values_type.parse(text)
    except PARSE_ERRORS:
        return False
    return True


def _encode_items(members: Members) -> tuple[Encoded, BoolArray]:
    """Each row's item `left|right`, and whether it shows the pair the other way round from most.

    A row that lacks a member has no item.
    """
    left, right, ids = members
    is_backwards = left > right
    code_count = len(ids) + 1  # -1 is a code too.
    keys = (np.minimum(left, right) + 1) * code_count + np.maximum(left, right) + 1
    pairs, distinct = rank(keys) if len(keys) else (keys, keys)
    mostly_backwards = np.bincount(pairs, is_backwards) * 2 > np.bincount(pairs)
    lower, higher = np.divmod(distinct, code_count)
    firsts, seconds = _turned(lower - 1, higher - 1, mostly_backwards)
    is_whole = lower > 0
    parts = as_arrow(key_part(pd.Series(ids)))
    names = pc.binary_join_element_wise(
        parts.take(firsts[is_whole]), parts.take(seconds[is_whole]), pa.scalar("|", parts.type)
    )
    codes, texts = in_order(np.where(is_whole, np.cumsum(is_whole) - 1, -1), names)
    return Encoded(codes[pairs], texts), is_backwards != mostly_backwards[pairs]


def _turned(left: IntArray, right: IntArray, turn: BoolArray) -> IntArray:
    """A row of left members and one of right members, which change places where `turn` says."""
    return np.where(turn, [right, left], [left, right])
