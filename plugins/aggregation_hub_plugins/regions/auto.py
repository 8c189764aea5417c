"""The default for every kind of regions that has none of its own."""

from operator import attrgetter, itemgetter
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    Blocks,
    BlockwiseAggregator,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    Regions,
)
from aggregation_hub.provisional import overlaps_between, overlaps_within
from aggregation_hub_plugins.regions.blockwise import combine
from aggregation_hub_plugins.regions.clusters import Cluster, Clustering, cluster
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.confusions import Labelling, weigh_labels
from aggregation_hub_plugins.regions.cutoff import best_cutoff, worth_keeping
from aggregation_hub_plugins.regions.detection import Found, detect
from aggregation_hub_plugins.regions.fusion import (
    Naming,
    draft,
    fuse,
    labels_of_marks,
    marks_of,
    name,
)
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.placement import Placement, weigh_placement
from aggregation_hub_plugins.regions.survey import Candidates

_RIVAL_OVERLAP = 0.1
"""Two things with one label that overlap less than this are neighbours, whoever drew them."""


class Auto(BlockwiseAggregator[Regions[Any]]):
    """Learns how often each worker misses a thing, invents one, mislabels it or draws it loosely.

    It keeps the clusters of regions that are likely to be real and well placed, and fuses each with
    more weight on the workers who draw closely. A worker's weight is their F1 at finding things,
    times their accuracy on labels.
    """

    name = "auto"
    needs_all_labels = False
    min_overlap: ClassVar[float] = 1 / 3
    """Regions cluster from this overlap: the IoU of two that each cover half of the other."""

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Regions[Any]]], context: Context
    ) -> Blocks[Consensus[Regions[Any]]]:
        return self.decide(blocks, self.min_overlap)

    def decide(
        self, blocks: Blocks[Annotations[Any]], min_overlap: float
    ) -> Blocks[Consensus[Any]]:
        """The consensus, if regions are of the same thing from this overlap."""
        clusterings = blocks.map(cluster, min_overlap)
        posed = clusterings.map(_pose, min_overlap)
        detection = detect(
            posed.map(itemgetter(0)), drawn_freely=True, max_iterations=self.max_iterations
        )
        labels = weigh_labels(posed.map(itemgetter(1)), max_iterations=self.max_iterations)
        weighed = combine(
            _weigh, clusterings, detection.found, labels.chances, weigh_placement(clusterings)
        )
        cutoff = best_cutoff(weighed.map(attrgetter("chances")))
        weights = detection.weights * labels.accuracy
        return conclude(
            weighed.map(_draft, cutoff, weights),
            weights,
            worker_columns=detection.columns,
            converged=detection.converged and labels.converged,
        )


class _Weighed(NamedTuple):
    clusters: Proposals[Cluster]
    naming: Naming
    precision: FloatArray
    """For each mark."""
    chances: FloatArray
    """For each cluster, the chance that it is real, well placed and rightly named."""
    missed: FloatArray


def _pose(clustering: Clustering, min_overlap: float) -> tuple[Candidates, Labelling]:
    """The two things to find out: which clusters are real, and what their labels are."""
    clusters = clustering.clusters
    known_real, known_labels = _known_from_gold(clusters, min_overlap)
    return (
        Candidates(clusters, [regions[0].label for regions in clusters.things], known_real),
        Labelling(clusters.marked, labels_of_marks(clusters), clusters.workers, known_labels),
    )


def _weigh(
    clustering: Clustering, found: Found, label_chances: FloatArray, placement: Placement
) -> _Weighed:
    naming = name(clustering.clusters, label_chances)
    chances = found.real * placement.chances * naming.scores
    return _Weighed(clustering.clusters, naming, placement.precision, chances, found.missed)


def _draft(weighed: _Weighed, cutoff: float, weights: FloatArray) -> Draft:
    clusters, naming, precision, chances, missed = weighed
    kept, tied = _one_version_each(clusters, chances, worth_keeping(clusters, chances, cutoff))
    return draft(
        clusters,
        fuse(clusters, naming.labels, kept, precision),
        marks_of,
        tied=tied | (naming.tied & kept),
        weights=weights,
        support=naming.support,
    )._replace(chances=chances, missed=missed)


def _one_version_each(
    clusters: Proposals[Cluster], chances: FloatArray, wanted: BoolArray
) -> tuple[BoolArray, BoolArray]:
    """The wanted clusters that are no less likely version of another, and those that lost a tie.

    Clusters are versions of one thing if they overlap, have one label, and no worker drew both.
    """
    kept, tied = wanted.copy(), np.zeros(len(clusters), dtype=bool)
    ranks = -np.round(chances / TIE_TOLERANCE)
    groups = [sorted(group, key=ranks.__getitem__) for group in clusters.by_item(wanted)]
    centres = [[clusters.things[index][0] for index in group] for group in groups]
    overlaps = overlaps_within(clusters.annotations.values, centres)
    for group, regions, pairs in zip(groups, centres, overlaps, strict=True):
        for one, other, overlap in zip(*(column.tolist() for column in pairs), strict=True):
            winner, loser = group[one], group[other]
            if (
                kept[winner]
                and overlap >= _RIVAL_OVERLAP
                and regions[one].label == regions[other].label
                and set(clusters.answers_of[winner]).isdisjoint(clusters.answers_of[loser])
            ):
                kept[loser], tied[loser] = False, ranks[winner] == ranks[loser]
    return kept, tied


def _known_from_gold(
    clusters: Proposals[Cluster], min_overlap: float
) -> tuple[FloatArray, FloatArray]:
    """Whether each cluster is real, and whether each mark has the right label: 1, 0 or NaN.

    A cluster on a gold item is real if its central region overlaps a gold one.
    """
    annotations = clusters.annotations
    on_gold = clusters.by_item(np.isin(clusters.items, annotations.known.items))
    groups = [on_gold[item] for item in annotations.known.items.tolist()]
    centres = [[clusters.things[index][0] for index in group] for group in groups]
    found = overlaps_between(annotations.values, centres, list(annotations.known.values))

    indices = [index for group in groups for index in group]
    gold_labels = [region.label for label in annotations.known.values for region in label]
    right_labels: dict[int, set[str]] = {index: set() for index in indices}
    near = found.overlap >= min_overlap
    for centre, true in zip(found.one[near].tolist(), found.other[near].tolist(), strict=True):
        right_labels[indices[centre]].add(gold_labels[true])

    is_real = np.full(len(clusters), np.nan)
    is_real[indices] = [bool(right_labels[index]) for index in indices]
    is_right = [
        region.label in right_labels[index] if right_labels.get(index) else np.nan
        for index, regions in enumerate(clusters.things)
        for region in regions
    ]
    return is_real, np.array(is_right, dtype=float)
