"""A local search for the groups that hold the most weight, on a sparse graph of signed weights."""

from collections import deque
from typing import Any

import numpy as np
from scipy import sparse

from aggregation_hub import FloatArray, IntArray, Pairs

_LEAST_GAIN = 1e-6


def best_partition(
    pairs: Pairs,
    weights: FloatArray,
    unjudged: float,
    start: IntArray,
    random: np.random.Generator,
) -> IntArray:
    """Improves `start` until no move of one member, and no merge of two groups, adds weight.

    A judged pair inside a group adds its entry in `weights`, and any other pair adds `unjudged`,
    which is at most 0.
    """
    count = len(pairs.member_ids)
    half = sparse.csr_array((weights - unjudged, (pairs.left, pairs.right)), (count, count))
    graph, groups = half + half.T, start
    while True:
        groups = _move(graph, np.ones(count), groups, -unjudged, random)
        sizes = np.bincount(groups).astype(float)
        merged = _move(_between(graph, groups), sizes, np.arange(len(sizes)), -unjudged, random)
        if merged.max() == groups.max():
            return groups
        groups = merged[groups]


def _between(graph: Any, groups: IntArray) -> Any:
    """The graph of the groups, with the total weight between each two."""
    edges = graph.tocoo()
    rows, columns = groups[edges.row], groups[edges.col]
    apart = rows != columns
    shape = (groups.max() + 1,) * 2
    return sparse.csr_array((edges.data[apart], (rows[apart], columns[apart])), shape)


def _move(
    graph: Any, sizes: FloatArray, start: IntArray, cost: float, random: np.random.Generator
) -> IntArray:
    """Moves one node at a time to its best group, where each pair of members costs `cost`."""
    groups, node_sizes = start.tolist(), sizes.tolist()
    group_sizes = np.bincount(start, sizes).tolist()
    bounds = graph.indptr.tolist()
    queue = deque(random.permutation(len(groups)).tolist())
    queued = [True] * len(groups)
    while queue:
        node = queue.popleft()
        queued[node] = False
        own, size, edges = groups[node], node_sizes[node], slice(bounds[node], bounds[node + 1])
        neighbours = graph.indices[edges].tolist()
        pull = {own: 0.0}
        for neighbour, weight in zip(neighbours, graph.data[edges].tolist(), strict=True):
            group = groups[neighbour]
            pull[group] = pull.get(group, 0.0) + weight
        group_sizes[own] -= size
        best, most = own, pull[own] - cost * size * group_sizes[own]
        if most < -_LEAST_GAIN:
            best, most = len(group_sizes), 0.0
        for group, weight in pull.items():
            if (gain := weight - cost * size * group_sizes[group]) > most + _LEAST_GAIN:
                best, most = group, gain
        if best == len(group_sizes):
            group_sizes.append(0.0)
        groups[node] = best
        group_sizes[best] += size
        if best != own:
            for neighbour in neighbours:
                if not queued[neighbour]:
                    queued[neighbour] = True
                    queue.append(neighbour)
    return np.unique(groups, return_inverse=True)[1]
