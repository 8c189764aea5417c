"""The default for taxonomies."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    IntArray,
    Taxonomies,
)
from aggregation_hub_plugins.regions.blockwise import Distinct, combine
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.detection import Found, detect
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.rivals import Votes, weigh_rivals
from aggregation_hub_plugins.regions.survey import Candidates
from aggregation_hub_plugins.taxonomy.tree import Node, back_off, paths


class Auto(BlockwiseAggregator[Taxonomies]):
    """Backs off to the deepest node that is more likely right than wrong.

    At each node, the workers who came that far vote on a child or on stopping, and each counts by
    their accuracy, which is also their weight. On an item where a worker gave several paths, the
    nodes are weighed one by one, like the classes of a multi-label.
    """

    name = "auto"
    needs_all_labels = False

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Taxonomies]], context: Context
    ) -> Blocks[Consensus[Taxonomies]]:
        trees, worker_count = blocks.map(_tree), blocks.shape.worker_count
        nodes, with_several_paths = trees.sum(_nodes_and_items_with_several_paths)
        forks = weigh_rivals(
            trees.map(_votes_at_forks, Counter(node[:-1] for node in nodes)),
            voter_count=2 * worker_count,
            guesswork=True,
            max_iterations=self.max_iterations,
        )
        converged = forks.converged
        if with_several_paths:
            detection = detect(
                trees.map(_candidates), drawn_freely=False, max_iterations=self.max_iterations
            )
            drafts = combine(_draft, trees, forks.chances, detection.found)
            converged &= detection.converged
        else:
            drafts = combine(_draft, trees, forks.chances)
        return conclude(drafts, forks.accuracy[:worker_count], converged=converged)


class _Tree(NamedTuple):
    """The nodes that workers chose on the items of a block."""

    nodes: Proposals[Node]
    parents: IntArray
    known: FloatArray
    has_several_paths: BoolArray
    """For each item, whether any of its answers has."""


def _tree(block: Annotations[Taxonomies]) -> _Tree:
    nodes = Proposals.of(block, Taxonomies.nodes)
    known = nodes.known(lambda node, gold: node in Taxonomies.nodes(gold))
    branches = np.array([len(label) > 1 for label in block.values])
    return _Tree(nodes, _parents(nodes), known, block.sum_by_item(branches) > 0)


def _nodes_and_items_with_several_paths(tree: _Tree) -> tuple[Distinct, int]:
    return Distinct(tree.nodes.things), int(tree.has_several_paths.sum())


def _candidates(tree: _Tree) -> Candidates:
    return Candidates(tree.nodes, tree.nodes.things, tree.known)


def _votes_at_forks(tree: _Tree, children: Counter[Node]) -> Votes:
    """The votes at the forks of the tree, in which each node has so many `children`.

    The votes are first each mark, which turns from its parent to its node, and then each stop,
    where an answer ends at a node that has children.
    """
    nodes, parents, known, _ = tree
    marked, worker_count = nodes.marked, nodes.annotations.worker_count
    wrong_stops = np.array([children[node] for node in nodes.things])
    # A turn's rivals are its siblings and stopping, but nobody can stop at the root.
    wrong_turns = np.array([children[node[:-1]] for node in nodes.things]) - (parents < 0)

    # Each item's root is a fork too, numbered after the nodes.
    forks = np.where(parents[marked] < 0, len(nodes) + nodes.items[marked], parents[marked])
    is_stop = _ends_a_path(nodes, parents) & (wrong_stops[marked] > 0)
    stops = marked[is_stop]
    right_turns, right_stops = _known_moves(parents, known)
    # A worker who often stops early may still choose well, so stopping has its own accuracy.
    return Votes(
        contests=np.concatenate([forks, stops]),
        options=np.concatenate([marked, stops]),
        voters=np.concatenate([nodes.workers, nodes.workers[is_stop] + worker_count]),
        known=np.concatenate([right_turns[marked], right_stops[stops]]),
        wrong_options=np.concatenate([wrong_turns[marked], wrong_stops[stops]]),
    )


def _draft(tree: _Tree, at_forks: FloatArray, found: Found | None = None) -> Draft:
    nodes, parents, _, has_several_paths = tree
    given_parent = nodes.per_proposal(at_forks[: len(nodes.marked)])
    support = _downward(np.multiply, given_parent, nodes, parents)
    if found is not None:
        one_by_one = _downward(np.minimum, found.real, nodes, parents)
        support = np.where(has_several_paths[nodes.items], one_by_one, support)
    kept, tied = back_off(nodes, support)
    return Draft(nodes, list(paths(nodes, kept)), kept, tied, chances=support)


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
    merge: np.ufunc, per_node: FloatArray, nodes: Proposals[Node], parents: IntArray
) -> FloatArray:
    """Combines a number for each node with those of all the nodes above it."""
    combined, depths = per_node.copy(), np.array([len(node) for node in nodes.things])
    for depth in range(2, depths.max() + 1):
        level = depths == depth
        combined[level] = merge(combined[level], combined[parents[level]])
    return combined
