"""Gathers the boxes that different workers drew around the same thing."""

from itertools import pairwise
from typing import TypeAlias

import numpy as np

from aggregation_hub import Annotations, Box, Boxes, FloatArray, IntArray
from aggregation_hub_plugins.proposals.marks import Proposals

Cluster: TypeAlias = list[Box]
"""One box per mark, in the order of the marks. The first is the most central."""


def cluster(annotations: Annotations[Boxes], min_iou: float) -> Proposals[Cluster]:
    """Each item's boxes, whatever their labels, in clusters with at most one box per worker."""
    clusters: list[Cluster] = []
    items: list[int] = []
    answers: list[int] = []
    for item, (start, stop) in enumerate(pairwise(annotations.offsets.tolist())):
        # Sorting by the boxes themselves keeps the workers' names out of every tie.
        drawn = sorted(
            (box, annotations.values.codes[answer], answer)
            for answer in range(start, stop)
            for box in annotations.values[answer]
        )
        boxes = [box for box, _, _ in drawn]
        owners = np.array([answer for _, _, answer in drawn], dtype=np.int64)
        for members in _gather(_affinity(boxes, min_iou), owners):
            clusters.append([boxes[member] for member in members])
            items.append(item)
            answers.extend(owners[members].tolist())
    marked = np.repeat(np.arange(len(clusters)), [len(members) for members in clusters] or 0)
    return Proposals(
        annotations, clusters, np.array(items, np.int64), np.array(answers, np.int64), marked
    )


def _affinity(boxes: list[Box], min_iou: float) -> FloatArray:
    """The IoU of boxes that are close enough, and 1 more if their labels agree."""
    ious = Boxes.ious(boxes, boxes)
    labels = np.array([box.label for box in boxes])
    return np.where(ious >= min_iou, ious + np.equal.outer(labels, labels), 0.0)


def _gather(affinity: FloatArray, owners: IntArray) -> list[list[int]]:
    """The box with the most support takes each other worker's nearest box, and so on."""
    affinity = np.where(np.equal.outer(owners, owners), 0.0, affinity)
    support = affinity.sum(axis=1)
    clusters = []
    while support.max(initial=-np.inf) > -np.inf:
        seed = int(support.round(9).argmax())
        near = np.flatnonzero((affinity[seed] > 0) & (support > -np.inf))
        nearest = {owners[seed]: seed}
        for box in near[np.argsort(-affinity[seed, near], kind="stable")].tolist():
            nearest.setdefault(owners[box], box)
        clusters.append(members := list(nearest.values()))
        support -= affinity[members].sum(axis=0)
        support[members] = -np.inf
    return clusters
