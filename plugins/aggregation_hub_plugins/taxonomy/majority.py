"""The plain vote on each node."""

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Taxonomies
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.taxonomy.tree import back_off, paths


class Majority(Aggregator[Taxonomies], Itemwise):
    """Goes down the tree as far as more than half of an item's workers went together.

    It stops above a node with exactly half of the votes, and flags the item as tied.
    """

    name = "majority"

    def aggregate(
        self, annotations: Annotations[Taxonomies], context: Context
    ) -> Consensus[Taxonomies]:
        nodes = Proposals.of(annotations, Taxonomies.nodes)
        kept, tied = back_off(nodes, nodes.shares)
        return nodes.decide(paths(nodes, kept), nodes.agreement(kept), tied)
