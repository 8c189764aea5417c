"""Gathers the boxes that different workers drew around the same thing."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from aggregation_hub import Annotations, Box, Boxes, FloatArray
from aggregation_hub_plugins.regions.marks import Proposals

Cluster: TypeAlias = list[Box]
"""One box per mark, in the order of the marks. The first is the most central."""

_Neighbours: TypeAlias = dict[int, float]


class Clustering(NamedTuple):
    clusters: Proposals[Cluster]
    overlap: FloatArray
    """For each mark, its mean IoU with the others of its cluster, or 0 if it is alone."""


def cluster(annotations: Annotations[Boxes], min_iou: float) -> Clustering:
    """Each item's boxes, whatever their labels, in clusters with at most one box per worker."""
    clusters: list[Cluster] = []
    items: list[int] = []
    answers: list[int] = []
    overlap: list[float] = []
    labels, codes = annotations.values.labels, annotations.values.codes.tolist()
    for item, (start, stop) in enumerate(pairwise(annotations.offsets.tolist())):
        # Sorting by the boxes themselves keeps the workers' names out of every tie.
        drawn = sorted(
            (box, codes[answer], answer)
            for answer in range(start, stop)
            for box in labels[codes[answer]]
        )
        boxes, owners = [box for box, _, _ in drawn], [answer for _, _, answer in drawn]
        ious = Boxes.ious(boxes, boxes)
        for members in _gather(_neighbours(boxes, owners, ious, min_iou), owners):
            clusters.append([boxes[member] for member in members])
            items.append(item)
            answers += [owners[member] for member in members]
            overlap += [
                sum(ious.item(member, other) for other in members if other != member)
                / max(len(members) - 1, 1)
                for member in members
            ]
    marked = np.repeat(np.arange(len(clusters)), [len(members) for members in clusters] or 0)
    proposals = Proposals(
        annotations, clusters, np.array(items, np.int64), np.array(answers, np.int64), marked
    )
    return Clustering(proposals, np.array(overlap))


def _neighbours(
    boxes: list[Box], owners: list[int], ious: FloatArray, min_iou: float
) -> list[_Neighbours]:
    """For each box, other workers' boxes nearby, with their IoU, and 1 more if the labels agree."""
    neighbours: list[_Neighbours] = [{} for _ in boxes]
    for one, other in np.argwhere(ious >= min_iou).tolist():
        if owners[one] != owners[other]:
            affinity = ious.item(min(one, other), max(one, other))
            neighbours[one][other] = affinity + (boxes[one].label == boxes[other].label)
    return neighbours


def _gather(neighbours: list[_Neighbours], owners: list[int]) -> Iterator[list[int]]:
    """The box with the most support takes each other worker's nearest box, and so on."""
    free = set(range(len(owners)))

    def rank(box: int) -> tuple[float, int]:
        return -round(sum(near for other, near in neighbours[box].items() if other in free), 9), box

    queue = list(map(rank, free))
    heapify(queue)
    while queue:
        _, seed = queued = heappop(queue)
        if seed not in free:
            continue
        # Support only falls, so it need not be brought up to date until a box comes first.
        if (current := rank(seed)) != queued:
            heappush(queue, current)
            continue
        nearest = {owners[seed]: seed}
        for box in sorted(neighbours[seed], key=neighbours[seed].__getitem__, reverse=True):
            if box in free:
                nearest.setdefault(owners[box], box)
        free.difference_update(nearest.values())
        yield list(nearest.values())
