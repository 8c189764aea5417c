"""Where a track's box is between its key frames, and which key frames a motion needs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aggregation_hub import BoolArray, FloatArray, IntArray

_TOLERANCE = 0.01
"""A key frame is needed if the box would be off without it by this share of its size, or a turn."""


class KeyFrame(NamedTuple):
    """A rectangle on one frame, turned clockwise by `rotation` degrees about (`x`, `y`)."""

    frame: int
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0.0
    gap_after: bool = False
    """Whether the box is hidden from the next frame until the next key frame."""


def rectangles_on(frames: IntArray, keyframes: Sequence[KeyFrame]) -> FloatArray:
    """A row of x, y, width, height and rotation for each frame. A box turns the short way."""
    keys, *measures, rotations, _ = np.array(keyframes, dtype=float).T
    measures.append(np.unwrap(rotations, period=360) if rotations.any() else rotations)
    return np.column_stack([np.interp(frames, keys, measure) for measure in measures])


def stretches(keyframes: Sequence[KeyFrame]) -> IntArray:
    """Rising frames: the first on which the box shows, the first on which it is gone, and so on.

    >>> keys = [KeyFrame(1, 0, 0, 1, 1, gap_after=True), KeyFrame(5, 0, 0, 1, 1)]
    >>> stretches([*keys, KeyFrame(9, 0, 0, 1, 1)]).tolist()
    [1, 2, 5, 10]
    """
    edges = [keyframes[0].frame]
    for key, following in pairwise(keyframes):
        if key.gap_after:
            edges += [key.frame + 1, following.frame]
    return np.array([*edges, keyframes[-1].frame + 1])


def shows_on(frames: IntArray, keyframes: Sequence[KeyFrame]) -> BoolArray:
    """For each frame, whether the box is visible."""
    return np.asarray(np.searchsorted(stretches(keyframes), frames, side="right") % 2 == 1)


def needed(frames: IntArray, rectangles: FloatArray) -> list[int]:
    """The positions of the frames from which the others follow (Douglas and Peucker, 1973)."""
    width, height = np.median(rectangles[:, 2:4], axis=0)
    sizes = np.array([width, height, width, height, 90]).clip(np.finfo(float).eps)
    kept = {0, len(frames) - 1}
    pending = [(0, len(frames) - 1)]
    while pending:
        first, last = pending.pop()
        if last - first < 2:
            continue
        progress = (frames[first:last] - frames[first]) / (frames[last] - frames[first])
        line = rectangles[first] + progress[:, None] * (rectangles[last] - rectangles[first])
        errors = (np.abs(rectangles[first:last] - line) / sizes).max(axis=1)
        if errors.max() > _TOLERANCE:
            worst = first + int(errors.argmax())
            kept.add(worst)
            pending += [(first, worst), (worst, last)]
    return sorted(kept)
