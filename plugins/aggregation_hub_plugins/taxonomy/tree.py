"""From the support for each node to a place in the tree."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, FloatArray
from aggregation_hub_plugins.regions.marks import Proposals

Node: TypeAlias = tuple[str, ...]


def back_off(nodes: Proposals[Node], support: FloatArray) -> tuple[BoolArray, BoolArray]:
    """The nodes with over half the support or with every worker's vote, and those that are tied.

    No node may have more support than its parent. Where not even a top node has enough, the best
    of them stands alone.
    """
    kept = (support > 0.5 + TIE_TOLERANCE) | (nodes.shares == 1)
    tied = ~kept & (np.abs(support - 0.5) <= TIE_TOLERANCE)
    for item in np.flatnonzero(nodes.sum_by_item(kept) == 0):
        own = range(*nodes.offsets[item : item + 2])
        tops = np.array([node for node in own if len(nodes.things[node]) == 1])
        leaders = tops[support[tops] >= support[tops].max() - TIE_TOLERANCE]
        kept[leaders[0]] = True
        tied[leaders] = len(leaders) > 1
    return kept, tied


def paths(nodes: Proposals[Node], kept: BoolArray) -> Iterator[tuple[Node, ...]]:
    """For each item, the deepest of its kept nodes."""
    for item in nodes.by_item(kept):
        parents = {nodes.things[node][:-1] for node in item}
        yield tuple(nodes.things[node] for node in item if nodes.things[node] not in parents)
