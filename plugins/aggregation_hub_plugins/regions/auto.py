"""The default for every kind of regions that has none of its own."""

from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Aggregator,
    Annotations,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    Regions,
)
from aggregation_hub.provisional import overlaps_between, overlaps_within
from aggregation_hub_plugins.regions.clusters import Cluster, cluster
from aggregation_hub_plugins.regions.confusions import weigh_labels
from aggregation_hub_plugins.regions.detection import detect, worth_keeping
from aggregation_hub_plugins.regions.fusion import decide, fuse, label_codes, marks_of, name
from aggregation_hub_plugins.regions.marks import Proposals, encode
from aggregation_hub_plugins.regions.placement import weigh_placement

_RIVAL_OVERLAP = 0.1
"""Two things with one label that overlap less than this are neighbours, whoever drew them."""


class Auto(Aggregator[Regions[Any]]):
    """Learns how often each worker misses a thing, invents one, mislabels it or draws it loosely.

    It keeps the clusters of regions that are likely to be real and well placed, and fuses each with
    more weight on the workers who draw closely. A worker's weight is their F1 at finding things,
    times their accuracy on labels.
    """

    name = "auto"
    min_overlap: ClassVar[float] = 1 / 3
    """Regions cluster from this overlap: the IoU of two that each cover half of the other."""

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(
        self, annotations: Annotations[Regions[Any]], context: Context
    ) -> Consensus[Regions[Any]]:
        return self.decide(annotations, self.min_overlap)

    def decide(self, annotations: Annotations[Any], min_overlap: float) -> Consensus[Any]:
        """The consensus, if regions are of the same thing from this overlap."""
        clusters, overlap = cluster(annotations, min_overlap)
        known_real, known_labels = _known_from_gold(clusters, min_overlap)
        found = detect(
            clusters,
            encode([regions[0].label for regions in clusters.things]),
            known_real,
            drawn_freely=True,
            max_iterations=self.max_iterations,
        )
        labels = weigh_labels(
            clusters.marked,
            label_codes(clusters),
            clusters.workers,
            known_labels,
            worker_count=annotations.worker_count,
            max_iterations=self.max_iterations,
        )
        placement = weigh_placement(clusters, overlap)
        naming = name(clusters, labels.chances)
        chances = found.real * placement.chances * naming.scores
        kept, tied = _one_version_each(clusters, chances, worth_keeping(clusters, chances))
        return decide(
            clusters,
            fuse(clusters, naming.labels, kept, placement.precision),
            marks_of,
            confidence=clusters.confidence(chances, kept, found.missed),
            tied=tied | (naming.tied & kept),
            weights=found.weights * labels.accuracy,
            support=naming.support,
            worker_columns=found.columns,
            converged=found.converged and labels.converged,
        )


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
