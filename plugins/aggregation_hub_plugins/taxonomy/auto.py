"""The default for taxonomies."""

from collections import Counter

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    BoolArray,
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
        given_parent = nodes.per_proposal(forks.chances[: len(nodes.marked)])
        support = _downward(np.multiply, given_parent, nodes, parents)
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
            one_by_one = _downward(np.minimum, found.real, nodes, parents)
            support = np.where(several[nodes.items], one_by_one, support)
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
        """The chance that each vote at a fork of the tree is right.

        The votes are first each mark, which turns from its parent to its node, and then each stop,
        where an answer ends at a node that has children.
        """
        marked, worker_count = nodes.marked, nodes.annotations.worker_count
        children = Counter(node[:-1] for node in set(nodes.things))
        wrong_stops = np.array([children[node] for node in nodes.things])
        # A turn's rivals are its siblings and stopping, but nobody can stop at the root.
        wrong_turns = np.array([children[node[:-1]] for node in nodes.things]) - (parents < 0)

        # Each item's root is a fork too, numbered after the nodes.
        forks = np.where(parents[marked] < 0, len(nodes) + nodes.items[marked], parents[marked])
        is_stop = _ends_a_path(nodes, parents) & (wrong_stops[marked] > 0)
        stops = marked[is_stop]
        right_turns, right_stops = _known_moves(parents, known)
        # A worker who often stops early may still choose well, so stopping has its own accuracy.
        return weigh_rivals(
            np.concatenate([forks, stops]),
            np.concatenate([marked, stops]),
            np.concatenate([nodes.workers, nodes.workers[is_stop] + worker_count]),
            np.concatenate([right_turns[marked], right_stops[stops]]),
            voter_count=2 * worker_count,
            wrong_options=np.concatenate([wrong_turns[marked], wrong_stops[stops]]),
            guesswork=True,
            max_iterations=self.max_iterations,
        )


def _ends_a_path(nodes: Proposals[Node], parents: IntArray) -> BoolArray:
    """For each mark, whether its answer marks no child of its node."""
    above, first_key = parents[nodes.marked], nodes.answers * len(nodes)
    passed_through = (first_key + above)[above >= 0]
    return ~np.isin(first_key + nodes.marked, passed_through)


def _known_moves(parents: IntArray, known: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each node, whether gold says that turning to it is right, and that stopping at it is.

    Each is 1, 0, or NaN where it is unknown. Below a wrong turn, no move is right or wrong.
    """
    turns = np.where((parents < 0) | (known[parents] == 1), known, np.nan)
    stops = known.copy()
    stops[parents[(known == 1) & (parents >= 0)]] = 0
    stops[known == 0] = np.nan
    return turns, stops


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
