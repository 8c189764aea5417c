"""The default for taxonomies."""

from collections import Counter

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Consensus,
    Context,
    FloatArray,
    IntArray,
    Taxonomies,
)
from aggregation_hub_plugins.regions.detection import detect
from aggregation_hub_plugins.regions.marks import Proposals, encode
from aggregation_hub_plugins.regions.rivals import Verdict, weigh_rivals
from aggregation_hub_plugins.taxonomy.tree import Node, back_off, paths


class Auto(Aggregator[Taxonomies]):
    """Backs off to the deepest node that is more likely right than wrong.

    At each node, the workers who came that far vote on a child or on stopping, and each counts by
    their accuracy, which is also their weight. On an item where a worker gave several paths, the
    nodes are weighed one by one, like the classes of a multi-label.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(
        self, annotations: Annotations[Taxonomies], context: Context
    ) -> Consensus[Taxonomies]:
        nodes = Proposals.of(annotations, Taxonomies.nodes)
        known = nodes.known(lambda node, gold: node in Taxonomies.nodes(gold))
        parents = _parents(nodes)
        forks = self._weigh_forks(nodes, parents, known)
        support = _downward(
            np.multiply, nodes.per_proposal(forks.chances[: len(nodes.marked)]), nodes, parents
        )
        converged = forks.converged
        branches = np.array([len(label) > 1 for label in annotations.values.labels])
        several = annotations.sum_by_item(branches[annotations.values.codes]) > 0
        if several.any():
            found = detect(
                nodes,
                encode(nodes.things),
                known,
                drawn_freely=False,
                max_iterations=self.max_iterations,
            )
            support = np.where(
                several[nodes.items], _downward(np.minimum, found.real, nodes, parents), support
            )
            converged &= found.converged
        kept, tied = back_off(nodes, support)
        return nodes.decide(
            paths(nodes, kept),
            nodes.confidence(support, kept),
            tied,
            forks.accuracy[: annotations.worker_count],
            converged=converged,
        )

    def _weigh_forks(self, nodes: Proposals[Node], parents: IntArray, known: FloatArray) -> Verdict:
        """Weighs a vote for each mark, and then one for each place where an answer stops."""
        annotations, marked = nodes.annotations, nodes.marked
        children = Counter(node[:-1] for node in set(nodes.things))
        below = np.array([children[node] for node in nodes.things])
        beside = np.array([children[node[:-1]] for node in nodes.things]) - (parents < 0)
        above = parents[marked]
        passed = (nodes.answers * len(nodes) + above)[above >= 0]
        stops = ~np.isin(nodes.answers * len(nodes) + marked, passed) & (below[marked] > 0)
        ends = known.copy()
        ends[parents[(known == 1) & (parents >= 0)]] = 0
        # Below a wrong turn no vote is right or wrong.
        turns = np.where((parents < 0) | (known[parents] == 1), known, np.nan)
        ends[known == 0] = np.nan
        roots = len(nodes) + nodes.items[marked]
        # A worker who often stops early may still choose well, so stopping has its own accuracy.
        return weigh_rivals(
            np.concatenate([np.where(above < 0, roots, above), marked[stops]]),
            np.concatenate([marked, marked[stops]]),
            np.concatenate([nodes.workers, nodes.workers[stops] + annotations.worker_count]),
            np.concatenate([turns[marked], ends[marked[stops]]]),
            voter_count=2 * annotations.worker_count,
            wrong_options=np.concatenate([beside[marked], below[marked[stops]]]),
            guesswork=True,
            max_iterations=self.max_iterations,
        )


def _parents(nodes: Proposals[Node]) -> IntArray:
    """For each proposal, that of its parent node, or -1 at the top."""
    places = list(zip(nodes.items.tolist(), nodes.things, strict=True))
    index_of = {place: index for index, place in enumerate(places)}
    return np.array([index_of.get((item, node[:-1]), -1) for item, node in places])


def _downward(
    combine: np.ufunc, per_node: FloatArray, nodes: Proposals[Node], parents: IntArray
) -> FloatArray:
    """Combines a number for each node with those of all the nodes above it."""
    combined, depths = per_node.copy(), np.array([len(node) for node in nodes.things])
    for depth in range(2, depths.max() + 1):
        level = depths == depth
        combined[level] = combine(combined[level], combined[parents[level]])
    return combined
