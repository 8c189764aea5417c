"""The plain vote on clusters of regions."""

from typing import Any

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    FloatArray,
    Regions,
)
from aggregation_hub.provisional import MATCH_OVERLAP
from aggregation_hub_plugins.regions.blockwise import encode
from aggregation_hub_plugins.regions.clusters import Cluster, cluster
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.fusion import draft, fuse, labels_of_marks, marks_of, name
from aggregation_hub_plugins.regions.marks import Proposals


class Majority(BlockwiseAggregator[Regions[Any]]):
    """Gives one fused region for each thing that more than half of an item's workers marked.

    Regions are of the same thing at an overlap of 0.5, and the most frequent label wins. A thing
    with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Regions[Any]]], context: Context
    ) -> Blocks[Consensus[Regions[Any]]]:
        return self.decide(blocks, MATCH_OVERLAP)

    def decide(
        self, blocks: Blocks[Annotations[Any]], min_overlap: float
    ) -> Blocks[Consensus[Any]]:
        """The consensus, if regions are of the same thing from this overlap."""
        return conclude(blocks.map(_vote, min_overlap))


def _vote(block: Annotations[Any], min_overlap: float) -> Draft:
    clusters = cluster(block, min_overlap).clusters
    naming = name(clusters, _votes_for_label(clusters))
    kept = clusters.shares > 0.5
    return draft(
        clusters,
        fuse(clusters, naming.labels, kept, weights=None),
        marks_of,
        tied=(clusters.shares == 0.5) | (kept & naming.tied),
        weights=np.ones(block.worker_count),
        support=naming.support,
    )


def _votes_for_label(clusters: Proposals[Cluster]) -> FloatArray:
    """For each mark, how many marks of its cluster have its label."""
    cells = encode(labels_of_marks(clusters)) * len(clusters) + clusters.marked
    _, cell_of_mark, votes = np.unique(cells, return_inverse=True, return_counts=True)
    return votes[cell_of_mark].astype(float)
