"""The plain vote on each node."""

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context, Taxonomies
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.taxonomy.tree import back_off, paths


class Majority(BlockwiseAggregator[Taxonomies]):
    """Goes down the tree as far as more than half of an item's workers went together.

    It stops above a node with exactly half of the votes, and flags the item as tied.
    """

    name = "majority"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Taxonomies]], context: Context
    ) -> Blocks[Consensus[Taxonomies]]:
        return conclude(blocks.map(_vote))


def _vote(block: Annotations[Taxonomies]) -> Draft:
    nodes = Proposals.of(block, Taxonomies.nodes)
    kept, tied = back_off(nodes, nodes.shares)
    return Draft(nodes, list(paths(nodes, kept)), kept, tied)
