"""The default for boxes."""

from functools import partial

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Box,
    Boxes,
    Consensus,
    Context,
    FloatArray,
    IntArray,
)
from aggregation_hub_plugins.boxes.clusters import Cluster, cluster
from aggregation_hub_plugins.boxes.fusion import decide, fuse, name
from aggregation_hub_plugins.medians import median
from aggregation_hub_plugins.odds import logistic
from aggregation_hub_plugins.regions.confusions import weigh_labels
from aggregation_hub_plugins.regions.detection import detect, worth_keeping
from aggregation_hub_plugins.regions.marks import Proposals, encode

_MIN_IOU = 1 / 3
"""Two boxes that each cover half of the other."""
_PRIOR_BOXES = 5.0
"""Each worker starts with this many boxes that are as tight as the crowd's."""


class Auto(Aggregator[Boxes]):
    """Learns how often each worker misses a thing, invents one, mislabels it or boxes it loosely.

    It keeps the clusters of boxes that are likely to be real and well placed, and takes a robust
    mean of their edges. A worker's weight is their F1 at finding things, times their accuracy on
    labels.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(self, annotations: Annotations[Boxes], context: Context) -> Consensus[Boxes]:
        clusters, overlap = cluster(annotations, _MIN_IOU)
        found = detect(
            clusters,
            encode([marks[0].label for marks in clusters.things]),
            clusters.known(lambda marks, gold: bool(_gold_labels(marks[0], gold))),
            drawn_freely=True,
            max_iterations=self.max_iterations,
        )
        labels = weigh_labels(
            clusters.marked,
            encode([box.label for marks in clusters.things for box in marks]),
            clusters.workers,
            _known_labels(clusters),
            worker_count=annotations.worker_count,
            max_iterations=self.max_iterations,
        )
        precision, placed = _weigh_edges(clusters, overlap)
        boxes = fuse(clusters, partial(_robust_mean, clusters.marked, precision))
        boxes, well_named, tied = name(clusters, boxes, labels.chances)
        chances = found.real * placed * well_named
        kept = worth_keeping(clusters, chances)
        return decide(
            clusters,
            boxes,
            clusters.confidence(chances, kept, found.missed),
            kept,
            tied & kept,
            found.weights * labels.accuracy,
            worker_columns=found.columns,
            converged=found.converged and labels.converged,
        )


def _gold_labels(box: Box, gold: tuple[Box, ...]) -> set[str]:
    return {true.label for true in gold if box.iou(true) >= _MIN_IOU}


def _known_labels(clusters: Proposals[Cluster]) -> FloatArray:
    """For each mark on a gold box, whether it has that box's label, and NaN for the others."""
    gold = clusters.annotations.gold
    gold_of = dict(zip(gold.items.tolist(), gold.values, strict=True))
    known = []
    for item, marks in zip(clusters.items.tolist(), clusters.things, strict=True):
        labels = _gold_labels(marks[0], gold_of.get(item, ()))
        known += [box.label in labels if labels else np.nan for box in marks]
    return np.array(known, dtype=float)


def _weigh_edges(
    clusters: Proposals[Cluster], overlap: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each mark's precision, and each cluster's chance of an IoU of 0.5 with its thing.

    A box's error is its distance from the truth, as 1 less the IoU.
    """
    workers, worker_count = clusters.workers, clusters.annotations.worker_count
    checked = clusters.votes()[clusters.marked] > 1
    squares = checked * (1 - overlap) ** 2
    crowd = (squares.sum() + 0.1) / (checked.sum() + 1)
    mismatch = (np.bincount(workers, squares, worker_count) + _PRIOR_BOXES * crowd) / (
        np.bincount(workers, checked, worker_count) + _PRIOR_BOXES
    )
    # A mismatch is the sum of two workers' errors, and half of the usual one is the other's.
    precision = 1 / np.maximum(mismatch - crowd / 2, crowd / 10)[workers]
    # Boxes that agree less than their workers usually do are around something hard to outline.
    scatter = (clusters.votes(squares * precision / 2) + 1) / (clusters.votes(checked * 1.0) + 1)
    error = np.sqrt(scatter / clusters.votes(precision))
    # Errors have heavy tails, so their distribution is taken to be log-logistic.
    return precision, logistic(2 * np.log(0.5 / error))


def _robust_mean(groups: IntArray, weights: FloatArray, numbers: FloatArray) -> FloatArray:
    """Huber's one-step estimate: no number counts as more than two usual gaps from the median."""
    middle = median(groups, numbers, np.sqrt(weights))
    gaps = numbers - middle[groups]
    reach = 2 * median(groups, np.abs(gaps), np.ones(len(gaps)))[groups]
    shift = np.bincount(groups, weights * gaps.clip(-reach, reach)) / np.bincount(groups, weights)
    return np.asarray(middle + shift)
