"""The default for boxes."""

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import Aggregator, Annotations, Box, Boxes, Consensus, Context, FloatArray
from aggregation_hub_plugins.boxes.clusters import Cluster, cluster
from aggregation_hub_plugins.boxes.fusion import decide
from aggregation_hub_plugins.proposals.detection import detect, worth_keeping
from aggregation_hub_plugins.proposals.marks import Proposals, encode
from aggregation_hub_plugins.proposals.rivals import weigh_rivals

_MIN_IOU = 1 / 3
"""Two boxes that each cover half of the other."""
_PRIOR_BOXES = 5.0


class Auto(Aggregator[Boxes]):
    """Learns how often each worker misses a thing, invents one, mislabels it or boxes it loosely.

    It keeps the clusters of boxes that are likely to be real, and takes a weighted median of their
    edges. A worker's weight is their F1 at finding things, times their accuracy on labels.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(self, annotations: Annotations[Boxes], context: Context) -> Consensus[Boxes]:
        clusters = cluster(annotations, _MIN_IOU)
        found = detect(
            clusters,
            encode([boxes[0].label for boxes in clusters.things]),
            clusters.known(lambda boxes, gold: bool(_matches(boxes[0], gold))),
            drawn_freely=True,
            max_iterations=self.max_iterations,
        )
        labels = encode([box.label for boxes in clusters.things for box in boxes])
        verdict = weigh_rivals(
            clusters.marked,
            labels,
            clusters.workers,
            _known_labels(clusters),
            voter_count=annotations.worker_count,
            wrong_options=int(labels.max(initial=0)),
            max_iterations=self.max_iterations,
        )
        odds = labels.max(initial=1) * verdict.accuracy / (1 - verdict.accuracy)
        return decide(
            clusters,
            found.real,
            worth_keeping(clusters, found.real),
            np.zeros(len(clusters), dtype=bool),
            say=np.log(odds).clip(1e-3),
            steadiness=_steadiness(clusters),
            weights=found.weights * verdict.accuracy,
            worker_columns=found.columns,
            converged=found.converged and verdict.converged,
        )


def _matches(box: Box, gold: tuple[Box, ...]) -> list[Box]:
    return [
        true for true, iou in zip(gold, Boxes.ious([box], gold)[0], strict=True) if iou >= _MIN_IOU
    ]


def _known_labels(clusters: Proposals[Cluster]) -> FloatArray:
    """For each mark on a gold box, whether it has that box's label, and NaN for the others."""
    gold = dict(
        zip(clusters.annotations.gold.items.tolist(), clusters.annotations.gold.values, strict=True)
    )
    known = []
    for item, boxes in zip(clusters.items.tolist(), clusters.things, strict=True):
        labels = {true.label for true in _matches(boxes[0], gold[item])} if item in gold else None
        known += [box.label in labels if labels else np.nan for box in boxes]
    return np.array(known, dtype=float)


def _steadiness(clusters: Proposals[Cluster]) -> FloatArray:
    """For each worker, 1 over the typical error of their edges, judged by the others' boxes."""
    squares = [
        ((1 - Boxes.ious(boxes, boxes)) ** 2).sum(axis=1) / max(len(boxes) - 1, 1)
        for boxes in clusters.things
    ]
    workers, worker_count = clusters.workers, clusters.annotations.worker_count
    totals = np.bincount(workers, np.concatenate([[], *squares]), worker_count)
    counts = np.bincount(workers, clusters.votes()[clusters.marked] > 1, worker_count)
    crowd = totals.sum() / max(counts.sum(), 1) + 1e-9
    mismatch = (totals + _PRIOR_BOXES * crowd) / (counts + _PRIOR_BOXES)
    # A mismatch is the sum of two workers' errors, and half of the usual one is the other's.
    return np.asarray(np.maximum(mismatch / crowd - 0.5, 0.1) ** -0.5)
