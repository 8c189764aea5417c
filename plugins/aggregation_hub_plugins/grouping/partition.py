"""Searches for the groups that hold the most weight, where few pairs have a weight of their own."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from aggregation_hub import BoolArray, FloatArray, IntArray, Pairs

_LEAST_GAIN = 1e-6
"""A move must gain more than this, so that rounding errors cannot keep the search going."""
_MOVING_SHARE = 0.25
"""The share of members redrawn at once. If all were, neighbours would keep swapping groups."""


@dataclass(frozen=True, eq=False)
class SignedGraph:
    """What each pair of members adds to a grouping's score when the two share a group."""

    pairs: Pairs
    weights: FloatArray
    """For each judged pair."""
    unjudged: float
    """For every other pair. It is at most 0."""

    @cached_property
    def _edges(self) -> Any:
        """The weights less `unjudged`, which can then be charged to all pairs, by group size."""
        sides, count = (self.pairs.left, self.pairs.right), len(self.pairs.member_ids)
        half = scipy.sparse.csr_array((self.weights - self.unjudged, sides), (count, count))
        return half + half.T

    def together(self, groups: IntArray) -> BoolArray:
        """Which judged pairs lie inside a group."""
        return np.equal(groups[self.pairs.left], groups[self.pairs.right])

    def climb(self, groups: IntArray, random: np.random.Generator) -> IntArray:
        """Improves `groups` until no move of a member, and no merge of two groups, adds weight."""
        while True:
            groups = _move(self._edges, np.ones(len(groups)), groups, self.unjudged, random)
            groups = self._connected_parts(groups)
            sizes = np.bincount(groups).astype(float)
            between = _between(self._edges, groups)
            merged = _move(between, sizes, np.arange(len(sizes)), self.unjudged, random)
            if len(np.unique(merged)) == len(sizes):
                return groups
            groups = merged[groups]

    def wander(
        self, groups: IntArray, steps: int, random: np.random.Generator
    ) -> tuple[IntArray, FloatArray]:
        """Redraws members' groups, with the weights as log-odds and larger groups as likelier.

        This Gibbs sampling leaves the local peaks on which `climb` stops. It gives the last groups,
        and the share of the steps that each judged pair spent inside a group.
        """
        # The diagonal keeps a member's own group among its choices.
        edges = self._edges + _LEAST_GAIN * scipy.sparse.eye_array(len(groups), format="csr")
        time_together = np.zeros(len(self.weights))
        for _ in range(steps):
            groups = self._redraw(edges, groups, random)
            time_together += self.together(groups)
        return groups, time_together / steps

    def _redraw(self, edges: Any, groups: IntArray, random: np.random.Generator) -> IntArray:
        """The groups after one step, in which some members each draw a nearby or a new group."""
        count = len(groups)
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        movers = np.flatnonzero(random.random(count) < _MOVING_SHARE)

        # An option is a mover and a group that it has an edge to. `pull` has an entry for each.
        membership = scipy.sparse.csr_array((np.ones(count), groups, np.arange(count + 1)))
        pull = edges[movers] @ membership
        mover = np.repeat(np.arange(len(movers)), np.diff(pull.indptr))
        target = pull.indices

        # As in a Chinese restaurant process, a group attracts in proportion to its other members.
        # The more surely alike pairs were picked for judging, the less its size adds.
        others = sizes[target] - (target == groups[movers][mover])
        prior = np.log(np.maximum(others, _LEAST_GAIN) / np.sqrt(len(sizes)))
        log_odds = pull.data + self.unjudged * others + prior * np.exp(self.unjudged)

        # The highest of log-odds plus Gumbel noise is a draw from those odds. A new group has 0.
        draws = log_odds + random.gumbel(size=len(mover))
        draws_of_new_group = random.gumbel(size=len(movers))
        is_best = draws == np.maximum.reduceat(draws, pull.indptr[:-1])[mover]
        joins = is_best & (draws > draws_of_new_group[mover])
        groups[movers] = count + movers
        groups[movers[mover[joins]]] = target[joins]
        return groups

    def _connected_parts(self, groups: IntArray) -> IntArray:
        """Splits each group that has lost the members who held it together."""
        from scipy.sparse import csgraph

        ties = self.pairs.take(self.together(groups) & (self.weights > 0))
        graph = scipy.sparse.coo_array(
            (np.ones(len(ties.left)), (ties.left, ties.right)), (len(groups), len(groups))
        )
        return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)


def _between(edges: Any, groups: IntArray) -> Any:
    """The graph of the groups, with the total weight between each two."""
    edges = edges.tocoo()
    rows, columns = groups[edges.row], groups[edges.col]
    apart = rows != columns
    shape = (groups.max() + 1,) * 2
    return scipy.sparse.csr_array((edges.data[apart], (rows[apart], columns[apart])), shape)


def _move(
    edges: Any, sizes: FloatArray, start: IntArray, per_pair: float, random: np.random.Generator
) -> IntArray:
    """The groups after moving one node at a time to its best group, until none gains by moving.

    This is the local moving of the Leiden algorithm. A node stands for `sizes[node]` members, and
    every two members in a group add `per_pair` besides their edge.
    """
    groups, node_sizes = start.tolist(), sizes.tolist()
    group_sizes = np.bincount(start, sizes).tolist()
    bounds = edges.indptr.tolist()
    queue = deque(random.permutation(len(groups)).tolist())
    queued = [True] * len(groups)
    while queue:
        node = queue.popleft()
        queued[node] = False
        own, size, row = groups[node], node_sizes[node], slice(bounds[node], bounds[node + 1])
        neighbours = edges.indices[row].tolist()
        pull = {own: 0.0}
        for neighbour, weight in zip(neighbours, edges.data[row].tolist(), strict=True):
            group = groups[neighbour]
            pull[group] = pull.get(group, 0.0) + weight
        group_sizes[own] -= size
        best, most = own, pull[own] + per_pair * size * group_sizes[own]
        if most < -_LEAST_GAIN:  # The node is better off in a new group of its own.
            best, most = len(group_sizes), 0.0
            group_sizes.append(0.0)
        for group, weight in pull.items():
            if (gain := weight + per_pair * size * group_sizes[group]) > most + _LEAST_GAIN:
                best, most = group, gain
        groups[node] = best
        group_sizes[best] += size
        if best == own:
            continue
        for neighbour in neighbours:
            if not queued[neighbour]:
                queued[neighbour] = True
                queue.append(neighbour)
    return np.array(groups)
