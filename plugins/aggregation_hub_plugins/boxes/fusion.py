"""Makes one box out of each cluster."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, Box, Boxes, Consensus, FloatArray
from aggregation_hub_plugins.boxes.clusters import Cluster
from aggregation_hub_plugins.regions.choices import vote_on_choices
from aggregation_hub_plugins.regions.marks import Proposals


def fuse(clusters: Proposals[Cluster], middle: Callable[[FloatArray], FloatArray]) -> list[Box]:
    """Each cluster's first box, moved to the `middle` of its marks' rotations and of each edge."""
    marked, firsts = clusters.marked, [boxes[0] for boxes in clusters.things]
    shapes = [(*box[:4], box.rotation) for boxes in clusters.things for box in boxes]
    x, y, width, height, rotation = np.reshape(shapes, (-1, 5)).T
    # Points are complex numbers, in pixels: a turn distorts in percentages of an oblong image.
    across, down = np.reshape([box.image_size or (100, 100) for box in firsts], (-1, 2)).T / 100
    size = width * across[marked] + 1j * height * down[marked]
    centre = x * across[marked] + 1j * y * down[marked] + size / 2 * _turn(rotation)
    # A box turned by a quarter, with its sides exchanged, is the same box.
    upright = np.array([box.rotation for box in firsts])
    quarters, tilt = np.divmod(rotation - upright[marked] + 45, 90)
    size = np.where(quarters % 2, size.imag + 1j * size.real, size)
    upright = upright + middle(tilt - 45)
    centre = centre / _turn(upright)[marked]
    near, far = (
        middle(corner.real) + 1j * middle(corner.imag)
        for corner in (centre - size / 2, centre + size / 2)
    )
    origin, extent = near * _turn(upright), far - near
    fused = [origin.real / across, origin.imag / down, extent.real / across, extent.imag / down]
    rows = np.column_stack([*np.round(fused, 9) + 0.0, upright.round(9) % 360]).tolist()
    return [
        first
        if all(box[:4] == first[:4] and box.rotation == first.rotation for box in boxes)
        else Box(x, y, max(width, 0.0), max(height, 0.0), first.label, turn, first.image_size)
        for first, boxes, (x, y, width, height, turn) in zip(
            firsts, clusters.things, rows, strict=True
        )
    ]


def decide(
    clusters: Proposals[Cluster],
    boxes: Sequence[Box],
    confidence: FloatArray,
    kept: BoolArray,
    tied: BoolArray,
    weights: FloatArray,
    **more: Any,
) -> Consensus[Boxes]:
    """The kept boxes, each with the choices that the workers who gave it its label vote for."""
    boxes, tied = list(boxes), tied.copy()
    if any(box.choices for marks in clusters.things for box in marks):
        say = clusters.split(weights[clusters.workers].tolist())
        for index in np.flatnonzero(kept).tolist():
            choices, close = vote_on_choices(
                (box.choices, weight)
                for box, weight in zip(clusters.things[index], say[index], strict=True)
                if box.label == boxes[index].label
            )
            boxes[index] = boxes[index]._replace(choices=choices)
            tied[index] |= close
    labels = (tuple(sorted({boxes[index] for index in item})) for item in clusters.by_item(kept))
    return clusters.decide(labels, confidence, tied, weights, **more)


def name(
    clusters: Proposals[Cluster], boxes: Sequence[Box], per_mark: FloatArray
) -> tuple[list[Box], FloatArray, BoolArray]:
    """The boxes with their best marks' label, that score, and whether another label had it too."""
    best = np.zeros(len(clusters))
    np.maximum.at(best, clusters.marked, per_mark)
    leads = clusters.split((per_mark >= best[clusters.marked] - TIE_TOLERANCE).tolist())
    leaders = [
        {box.label for box in compress(marks, lead)}
        for marks, lead in zip(clusters.things, leads, strict=True)
    ]
    named = [box._replace(label=min(names)) for box, names in zip(boxes, leaders, strict=True)]
    return named, best, np.array([len(names) > 1 for names in leaders], dtype=bool)


def _turn(degrees: FloatArray) -> Any:
    return np.exp(1j * np.radians(degrees))
