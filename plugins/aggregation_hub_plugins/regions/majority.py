"""The plain vote on clusters of regions."""

from typing import Any

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Regions
from aggregation_hub.provisional import MATCH_OVERLAP, Itemwise
from aggregation_hub_plugins.regions.clusters import Cluster, cluster
from aggregation_hub_plugins.regions.fusion import decide, fuse, label_codes, marks_of, name
from aggregation_hub_plugins.regions.marks import Proposals


class Majority(Aggregator[Regions[Any]], Itemwise):
    """Gives one fused region for each thing that more than half of an item's workers marked.

    Regions are of the same thing at an overlap of 0.5, and the most frequent label wins. A thing
    with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(
        self, annotations: Annotations[Regions[Any]], context: Context
    ) -> Consensus[Regions[Any]]:
        return self.decide(annotations, MATCH_OVERLAP)

    def decide(self, annotations: Annotations[Any], min_overlap: float) -> Consensus[Any]:
        """The consensus, if regions are of the same thing from this overlap."""
        clusters = cluster(annotations, min_overlap).clusters
        naming = name(clusters, _votes_for_label(clusters))
        kept = clusters.shares > 0.5
        return decide(
            clusters,
            fuse(clusters, naming.labels, kept, weights=None),
            marks_of,
            confidence=clusters.agreement(kept),
            tied=(clusters.shares == 0.5) | (kept & naming.tied),
            weights=np.ones(annotations.worker_count),
            support=naming.support,
        )


def _votes_for_label(clusters: Proposals[Cluster]) -> FloatArray:
    """For each mark, how many marks of its cluster have its label."""
    cells = label_codes(clusters) * len(clusters) + clusters.marked
    _, cell_of_mark, votes = np.unique(cells, return_inverse=True, return_counts=True)
    return votes[cell_of_mark].astype(float)
