"""From the support for each node to a place in the tree."""

from typing import Any, TypeAlias

import numpy as np

from aggregation_hub import TIE_TOLERANCE, Consensus, FloatArray, Taxonomies
from aggregation_hub_plugins.proposals.marks import Proposals

Node: TypeAlias = tuple[str, ...]


def back_off(nodes: Proposals[Node], support: FloatArray, **more: Any) -> Consensus[Taxonomies]:
    """The paths to the deepest nodes with over half the support, or with every worker's vote.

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
    labels = (_ends([nodes.things[node] for node in item]) for item in nodes.by_item(kept))
    return nodes.decide(labels, support, kept, tied, **more)


def _ends(nodes: list[Node]) -> tuple[Node, ...]:
    parents = {node[:-1] for node in nodes}
    return tuple(node for node in nodes if node not in parents)
