"""Makes one box out of each cluster."""

import math
from typing import Any

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, Box, Boxes, Consensus, FloatArray
from aggregation_hub_plugins.boxes.clusters import Cluster
from aggregation_hub_plugins.proposals.choices import vote_on_choices
from aggregation_hub_plugins.proposals.marks import Proposals


def decide(
    clusters: Proposals[Cluster],
    chances: FloatArray,
    kept: BoolArray,
    tied: BoolArray,
    weights: FloatArray,
    **more: Any,
) -> Consensus[Boxes]:
    """The fused box of each kept cluster."""
    tied, labels = tied.copy(), []
    votes = np.split(weights[clusters.workers], np.cumsum(np.bincount(clusters.marked))[:-1])
    for item in clusters.by_item(kept):
        boxes = set()
        for index in item:
            box, close = fuse(clusters.things[index], votes[index])
            boxes.add(box)
            tied[index] |= close
        labels.append(tuple(sorted(boxes)))
    return clusters.decide(labels, chances, kept, tied, weights, **more)


def fuse(boxes: Cluster, weights: FloatArray) -> tuple[Box, bool]:
    """The weighted median of each edge, with the heaviest label and choices, and any tie."""
    voted, tied = vote_on_choices(
        ((("label", (box.label,)),), weight) for box, weight in zip(boxes, weights, strict=True)
    )
    label = voted[0][1][0]
    choices, close = vote_on_choices(
        (box.choices, weight)
        for box, weight in zip(boxes, weights, strict=True)
        if box.label == label
    )
    return _median_shape(boxes, weights)._replace(label=label, choices=choices), tied or close


def _median_shape(boxes: Cluster, weights: FloatArray) -> Box:
    first = boxes[0]
    if len({box._replace(label="", choices=()) for box in boxes}) == 1:
        return first
    # A box turned by a quarter, with its sides exchanged, is the same box.
    turns = np.array([box.rotation - first.rotation for box in boxes])
    quarters = np.round(turns / 90).astype(int)
    rotation = first.rotation + float(_median((turns - 90 * quarters)[:, None], weights)[0])
    corners = np.array([box._replace(image_size=first.image_size).corners() for box in boxes])
    cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
    upright = np.array([[cos, -sin], [sin, cos]])
    order = (np.arange(4) - quarters[:, None]) % 4
    x, y = np.moveaxis(corners[np.arange(len(boxes))[:, None], order] @ upright, 2, 0)
    sides = [x[:, [0, 3]], y[:, [0, 1]], x[:, [1, 2]], y[:, [2, 3]]]
    edges = _median(np.mean(sides, axis=2).T, weights)
    pixels = np.array(first.image_size or (100, 100)) / 100
    left, top = (upright @ edges[:2] / pixels).round(9).tolist()
    width, height = ((edges[2:] - edges[:2]) / pixels).round(9).tolist()
    return first._replace(
        x=left + 0.0, y=top + 0.0, width=width, height=height, rotation=round(rotation, 9) % 360
    )


def _median(rows: FloatArray, weights: FloatArray) -> FloatArray:
    """The weighted median of each column: the midpoint, where the weight splits evenly."""
    order = np.argsort(rows, axis=0)
    reached = np.cumsum(weights[order], axis=0) / weights.sum()
    middle = [(reached < 0.5 + margin).sum(axis=0) for margin in (-TIE_TOLERANCE, TIE_TOLERANCE)]
    return np.asarray(np.take_along_axis(np.sort(rows, axis=0), np.array(middle), 0).mean(axis=0))
