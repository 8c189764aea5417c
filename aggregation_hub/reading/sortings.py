"""From each worker's sorting of things into groups to answers on pairs of those things."""

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.errors import InputError
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations

MAX_SORTED_PAIRS = 10_000_000
"""The pairs grow with the square of a sorting's size, and all of them are held in memory."""


def pairs_from_sortings(sortings: Annotations[Choices]) -> pd.DataFrame:
    """An answer on each pair of things that one worker sorted: the same group, or different."""
    sizes = sortings.answers_per_worker
    if (total := int((sizes * (sizes - 1) // 2).sum())) > MAX_SORTED_PAIRS:
        raise InputError(
            f"these sortings amount to {total:,} answers on pairs, and the limit is "
            f"{MAX_SORTED_PAIRS:,}. Sort in batches, with a worker id for each batch."
        )
    by_worker = np.split(np.argsort(sortings.workers, kind="stable"), np.cumsum(sizes)[:-1])
    sides = np.hstack([_every_pair(rows) for rows in by_worker])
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


def _every_pair(rows: IntArray) -> IntArray:
    """Each pair of these rows once, as an array of left rows above an array of right rows."""
    return rows[np.array(np.triu_indices(len(rows), 1))]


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
    """The ids of these codes as categories, which take a fraction of the memory of text."""
    return pd.Categorical.from_codes(codes, ids)
