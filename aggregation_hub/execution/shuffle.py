"""Moves rows between tables on a cluster, until each table has the rows of one partition."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from operator import getitem

import numpy as np
import pandas as pd

from aggregation_hub.execution.cluster import Cluster, Remote, batched

PARTITION = "\0partition"
"""The column that says where each row belongs."""
WAYS = 32
"""A round cuts each table this many ways. One round would take tables times partitions tasks."""


def shuffle(cluster: Cluster, tables: Sequence[Remote], partitions: range) -> list[Remote]:
    """A table for each of `partitions`, whose rows are still in the order that they had."""
    if len(partitions) == 1:
        return cluster.map(_join, [list(tables)])
    ways = min(WAYS, len(partitions))
    bounds = [partitions.start + len(partitions) * way // ways for way in range(ways + 1)]
    cuts = cluster.map(partial(_cut, bounds=bounds), tables)
    shuffled = []
    for way, (start, stop) in enumerate(pairwise(bounds)):
        pieces = cluster.map(getitem, cuts, [way] * len(cuts))
        if stop - start > 1:
            pieces = cluster.map(_join, batched(pieces, ways))
        shuffled += shuffle(cluster, pieces, range(start, stop))
    return shuffled


def _cut(table: pd.DataFrame, bounds: Sequence[int]) -> list[pd.DataFrame]:
    ways = (np.searchsorted(bounds, table[PARTITION], side="right") - 1).astype(np.uint8)
    order = np.argsort(ways, kind="stable")
    ends = np.searchsorted(ways[order], np.arange(len(bounds)))
    return [table.take(order[start:stop]).reset_index(drop=True) for start, stop in pairwise(ends)]


def _join(pieces: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([piece for piece in pieces if len(piece)] or pieces[:1], ignore_index=True)
