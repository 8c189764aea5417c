"""From answers about two things, or sortings of many, to items that are pairs."""

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray
from aggregation_hub.errors import InputError
from aggregation_hub.kinds import Choices
from aggregation_hub.model.annotations import Annotations
from aggregation_hub.reading.cells import as_text, encode, join_key

MAX_SORTED_PAIRS = 10_000_000


def encode_members(table: pd.DataFrame) -> tuple[IntArray, IntArray, "pd.Index[str]"]:
    """Codes for the columns `left` and `right`, and the ids that both refer to."""
    codes, member_ids = encode(pd.concat([table["left"], table["right"]], ignore_index=True))
    return codes[: len(table)], codes[len(table) :], member_ids


def orient(left: IntArray, right: IntArray) -> BoolArray:
    """Which rows show their pair the other way round from most of the pair's rows."""
    backwards = left > right
    unordered = np.minimum(left, right) * (right.max(initial=0) + left.max(initial=0) + 2)
    pairs, _ = pd.factorize(unordered + np.maximum(left, right))
    mostly_backwards = np.bincount(pairs, backwards) * 2 > np.bincount(pairs)
    return np.not_equal(backwards, mostly_backwards[pairs])


def name_pairs(table: pd.DataFrame) -> pd.DataFrame:
    """Adds `item`, which is the same for (a, b) and (b, a), and `swapped`."""
    left, right, member_ids = encode_members(table)
    swapped = orient(left, right)
    first, second = np.where(swapped, right, left), np.where(swapped, left, right)
    whole = (left >= 0) & (right >= 0)
    pairs, distinct = pd.factorize(first[whole] * len(member_ids) + second[whole])
    names = join_key(
        [pd.Series(member_ids[side]) for side in np.divmod(distinct, len(member_ids) or 1)]
    )
    codes = np.full(len(table), -1)
    codes[whole] = pairs
    return table.assign(item=names.array.take(codes, allow_fill=True), swapped=swapped)


def sides_from_winners(table: pd.DataFrame) -> "pd.Series[str]":
    """Preferences as left, right or tie, where a row may instead name the winning member."""
    label = as_text(table["label"])
    named = (label != "") & ~label.str.lower().isin(["left", "right", "tie"])
    sides = label.mask(named & (label == as_text(table["left"])), "left")
    return sides.mask(named & (label == as_text(table["right"])), "right")


def pairs_from_sortings(sortings: Annotations[Choices]) -> pd.DataFrame:
    """An answer on each pair of things that one worker sorted: the same group, or different."""
    sizes = sortings.answers_per_worker
    if (total := int((sizes * (sizes - 1) // 2).sum())) > MAX_SORTED_PAIRS:
        raise InputError(
            f"these sortings amount to {total:,} answers on pairs, and the limit is "
            f"{MAX_SORTED_PAIRS:,}. Sort in batches, with a worker id for each batch."
        )
    by_worker = np.split(np.argsort(sortings.workers, kind="stable"), np.cumsum(sizes)[:-1])
    sides = np.hstack([rows[np.array(np.triu_indices(len(rows), 1))] for rows in by_worker])
    table = _pair_table(sortings, sortings.items[sides], sortings.values.codes[sides])
    return table.assign(worker=_named(sortings.workers[sides[0]], sortings.worker_ids))


def unpaired(sortings: Annotations[Choices]) -> dict[str, int]:
    """The rows that sortings lose, by reason, with those that are in no pair."""
    alone = int((sortings.answers_per_worker == 1).sum())
    return {**sortings.dropped, "the only thing that its worker sorted": alone}


def gold_from_sortings(sortings: Annotations[Choices], pairs: pd.DataFrame) -> pd.DataFrame:
    """The gold of those `pairs` whose members both have a known group."""
    groups = np.full(sortings.item_count, -1)
    groups[sortings.gold.items] = sortings.gold.values.codes
    sides = np.array([pairs["left"].cat.codes, pairs["right"].cat.codes])
    sides = np.unique(sides[:, (groups[sides] >= 0).all(axis=0)], axis=1)
    return _pair_table(sortings, sides, groups[sides])


def _pair_table(
    sortings: Annotations[Choices], members: IntArray, groups: IntArray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "left": _named(members[0], sortings.item_ids),
            "right": _named(members[1], sortings.item_ids),
            "label": _named((groups[0] == groups[1]).astype(int), pd.Index(["different", "same"])),
        }
    )


def _named(codes: IntArray, ids: "pd.Index[str]") -> "pd.Categorical[str]":
    """Sortings make many pairs of few things, which as text would take several times the memory."""
    return pd.Categorical.from_codes(codes, ids)
