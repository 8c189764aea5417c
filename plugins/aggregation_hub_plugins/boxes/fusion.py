"""Makes one box out of each cluster."""

import math
from typing import Any

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, Box, Boxes, Consensus, FloatArray
from aggregation_hub_plugins.boxes.clusters import Cluster
from aggregation_hub_plugins.proposals.choices import vote, vote_on_choices
from aggregation_hub_plugins.proposals.marks import Proposals


def decide(
    clusters: Proposals[Cluster],
    chances: FloatArray,
    kept: BoolArray,
    tied: BoolArray,
    *,
    say: FloatArray,
    steadiness: FloatArray,
    **more: Any,
) -> Consensus[Boxes]:
    """One box for each kept cluster: the median of each edge, with the leading label and choices.

    For each worker, `say` is their weight on labels and choices, and `steadiness` on edges.
    """
    chances, tied, labels = chances.copy(), tied.copy(), []
    workers = np.split(clusters.workers, np.cumsum(np.bincount(clusters.marked))[:-1])
    for item in clusters.by_item(kept):
        fused = set()
        for index in item:
            boxes, own = clusters.things[index], workers[index]
            votes = list(zip(boxes, say[own].tolist(), strict=True))
            label, share, close = vote((box.label, weight) for box, weight in votes)
            choices, closer = vote_on_choices(
                (box.choices, weight) for box, weight in votes if box.label == label
            )
            fused.add(_median_shape(boxes, steadiness[own])._replace(label=label, choices=choices))
            chances[index] *= share
            tied[index] |= close or closer
        labels.append(tuple(sorted(fused)))
    return clusters.decide(labels, chances, kept, tied, **more)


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
