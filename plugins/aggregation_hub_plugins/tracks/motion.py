"""Where tracks' boxes are between their key frames, and which key frames a motion needs."""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub.provisional import (
    batches,
    expand,
    rectangle_corners,
    rectangle_ious,
    weighted_median,
)
from aggregation_hub_plugins.regions.intervals import Intervals, ranges

_TOLERANCE = 0.01
"""A key frame is needed if the box would be off without it by this share of its size, or a turn."""
COMPARED_FRAMES = 2_000
"""Two tracks that last longer are compared on this many frames, evenly spread."""
_DEEPEST = 40
"""After this many cuts, pieces are halved instead: a zigzag would lose only a frame each time."""
_FRAMES_AT_ONCE = 1 << 13
"""Arrays for about this many frames stay in the cache."""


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


def stretches(keyframes: Sequence[KeyFrame]) -> list[tuple[KeyFrame, KeyFrame]]:
    """The first and the last key frame of each stretch on which the box shows without a gap.

    >>> keys = [KeyFrame(frame, 0, 0, 1, 1, gap_after=frame == 1) for frame in (1, 5, 9)]
    >>> [(first.frame, last.frame) for first, last in stretches(keys)]
    [(1, 1), (5, 9)]
    """
    ends = [keyframes[0]]
    for key, following in pairwise(keyframes):
        if key.gap_after:
            ends += [key, following]
    ends.append(keyframes[-1])
    return list(zip(ends[0::2], ends[1::2], strict=True))


class Motions:
    """The key frames of many tracks, end to end.

    Each key frame starts a leg, on which the box moves in a straight line. A leg stops at the next
    key frame or, before a gap and at the end, after one frame.
    """

    def __init__(self, tracks: Sequence[Sequence[KeyFrame]]) -> None:
        self.offsets = np.cumsum([0, *map(len, tracks)])
        keys = np.fromiter(chain.from_iterable(chain.from_iterable(tracks)), float)
        keys = keys.reshape(-1, len(KeyFrame._fields))
        self.tracks = np.repeat(np.arange(len(tracks)), np.diff(self.offsets))
        """For each leg, its track."""
        self.starts = keys[:, 0].astype(np.int64)
        self.rectangles = keys[:, 1:6]
        """For each leg, the box on its first frame: x, y, width, height and rotation."""
        self.ends_stretch = keys[:, 6] > 0
        self.ends_stretch[self.offsets[1:] - 1] = True
        self.stops = np.where(self.ends_stretch, self.starts + 1, np.roll(self.starts, -1))

    def extents(self) -> FloatArray:
        """For each track, a row of its least frame, x and y, and a row of its greatest."""
        firsts, corners = self.offsets[:-1], rectangle_corners(self.rectangles).swapaxes(0, 1)
        near, far = reduce(np.minimum, corners), reduce(np.maximum, corners)
        least = np.minimum.reduceat(np.column_stack([self.starts, near]), firsts)
        greatest = np.maximum.reduceat(np.column_stack([self.starts, far]), firsts)
        # Between key frames, a box that turns may swing out by up to its diagonal.
        _, _, widths, heights, rotations = self.rectangles.T
        turns = np.logical_or.reduceat(rotations != 0, firsts)
        swing = turns * np.maximum.reduceat(np.hypot(widths, heights), firsts)
        margins = swing[:, None] * [0, 1, 1]
        return np.stack([least - margins, greatest + margins], axis=1)

    def legs_on(self, tracks: IntArray, frames: IntArray) -> tuple[IntArray, BoolArray]:
        """For each of `tracks` on its frame, its leg, and whether the box shows there at all."""
        # Ranks keep the order of the frames, and let the tracks lie end to end without overflow.
        distinct = np.unique(self.starts)
        stride = len(distinct) + 1
        keys = self.tracks * stride + np.searchsorted(distinct, self.starts, "right")
        asked = tracks * stride + np.searchsorted(distinct, frames, "right")
        legs = np.searchsorted(keys, asked, "right") - 1
        return legs, (legs >= self.offsets[tracks]) & (frames < self.stops[legs])

    def rectangles_on(self, legs: IntArray, frames: IntArray) -> FloatArray:
        """A row for the box on each leg's frame."""
        elapsed = frames - self.starts[legs]
        return np.asarray(self.rectangles[legs] + self._speeds[legs] * elapsed[:, None])

    def mean_ious(self, ones: IntArray, others: IntArray) -> FloatArray:
        """For each pair of tracks, the boxes' mean IoU over the frames on which either shows."""
        first_frames, last_frames = (
            self.starts[self.offsets[:-1]],
            self.starts[self.offsets[1:] - 1],
        )
        origins = np.minimum(first_frames[ones], first_frames[others])
        lengths = np.maximum(last_frames[ones], last_frames[others]) - origins
        compared = _Compared(origins, lengths // COMPARED_FRAMES + 1)
        totals, in_both = np.zeros((2, len(ones)))
        legs = Intervals(self.tracks, self.starts, self.stops, len(self.offsets) - 1)
        for pair, leg, other_leg in legs.meetings(ones, others):
            stops = np.minimum(self.stops[leg], self.stops[other_leg])
            frames = compared.between(pair, self.starts[other_leg], stops)
            np.add.at(in_both, pair, frames.counts.astype(float))
            np.add.at(totals, pair, self._total_ious(leg, other_leg, frames))
        shown = self._frames_shown(ones, compared) + self._frames_shown(others, compared)
        return np.asarray(totals / (shown - in_both))

    @cached_property
    def _speeds(self) -> FloatArray:
        """For each leg, how its box changes with each frame. It turns the short way."""
        changes = np.roll(self.rectangles, -1, axis=0) - self.rectangles
        changes[:, 4] -= 360 * np.round(changes[:, 4] / 360)
        return np.asarray(changes / (self.stops - self.starts)[:, None])

    def _frames_shown(self, tracks: IntArray, compared: "_Compared") -> FloatArray:
        """For one track of each pair, on how many of the compared frames it shows."""
        lasts = np.flatnonzero(self.ends_stretch)
        firsts = np.concatenate([[0], lasts[:-1] + 1])
        offsets = np.searchsorted(firsts, self.offsets)
        shown = np.zeros(len(tracks))
        for batch in batches(np.diff(offsets)[tracks], _FRAMES_AT_ONCE):
            pair, stretch = expand(offsets, tracks[batch])
            starts, stops = self.starts[firsts[stretch]], self.stops[lasts[stretch]]
            counts = compared.between(pair + batch.start, starts, stops).counts
            shown[batch] = np.bincount(pair, counts)
        return shown

    def _total_ious(self, legs: IntArray, other_legs: IntArray, frames: "_Frames") -> FloatArray:
        """For each pair of legs, the sum of their IoU on its frames."""
        totals, some = np.zeros(len(legs)), np.flatnonzero(frames.counts)
        for batch in batches(frames.counts[some], _FRAMES_AT_ONCE):
            rows = some[batch]
            own = _Frames(*(column[rows] for column in frames))
            ious = rectangle_ious(self._along(legs[rows], own), self._along(other_legs[rows], own))
            totals[rows] = np.add.reduceat(ious, np.cumsum(own.counts) - own.counts)
        return totals

    def _along(self, legs: IntArray, frames: "_Frames") -> FloatArray:
        """`rectangles_on` all the frames of each leg, with each measure's numbers side by side."""
        firsts = self.rectangles_on(legs, frames.firsts).T
        steps = self._speeds[legs].T * frames.steps
        measures = np.repeat(steps, frames.counts, axis=1)
        measures *= ranges(np.zeros_like(frames.counts), frames.counts).astype(float)
        measures += np.repeat(firsts, frames.counts, axis=1)
        return measures.T


class _Frames(NamedTuple):
    """Runs of evenly spread frames."""

    firsts: IntArray
    steps: IntArray
    counts: IntArray


class _Compared(NamedTuple):
    """The frames on which each pair of tracks is compared."""

    origins: IntArray
    steps: IntArray

    def between(self, pairs: IntArray, starts: IntArray, stops: IntArray) -> _Frames:
        """Those of each of `pairs` from its start up to its stop."""
        origins, steps = self.origins[pairs], self.steps[pairs]
        before_start, before_stop = -((origins - starts) // steps), -((origins - stops) // steps)
        return _Frames(
            np.asarray(origins + before_start * steps), steps, before_stop - before_start
        )


def needed(stretch_of: IntArray, frames: IntArray, rectangles: FloatArray) -> BoolArray:
    """The frames of each stretch from which its others follow (Douglas and Peucker, 1973).

    `stretch_of` has each frame's stretch, and rises from 0 without gaps.
    """
    width, height = (
        weighted_median(stretch_of, side, np.ones(len(side))) for side in rectangles[:, 2:4].T
    )
    sizes = np.column_stack([width, height, width, height, np.full(len(width), 90)])
    sizes = sizes.clip(np.finfo(float).eps)[stretch_of]
    firsts = np.flatnonzero(np.diff(stretch_of, prepend=-1))
    lasts = np.append(firsts[1:], len(frames)) - 1
    kept = np.zeros(len(frames), dtype=bool)
    kept[firsts] = kept[lasts] = True
    depth = 0
    while len(firsts):
        # Each piece is drawn as a straight line, and cut in two at the frame that is furthest off.
        piece, inner = np.repeat(np.arange(len(firsts)), lasts - firsts), ranges(firsts, lasts)
        first, last = firsts[piece], lasts[piece]
        progress = (frames[inner] - frames[first]) / (frames[last] - frames[first])
        line = rectangles[first] + progress[:, None] * (rectangles[last] - rectangles[first])
        errors = (np.abs(rectangles[inner] - line) / sizes[inner]).max(axis=1)
        largest = np.zeros(len(firsts))
        np.maximum.at(largest, piece, errors)
        is_worst = (errors == largest[piece]) & (errors > _TOLERANCE)
        cut, first_of_worst = np.unique(piece[is_worst], return_index=True)
        worst = inner[is_worst][first_of_worst]
        if (depth := depth + 1) > _DEEPEST:
            worst = (firsts[cut] + lasts[cut]) // 2
        kept[worst] = True
        firsts, lasts = np.append(firsts[cut], worst), np.append(worst, lasts[cut])
    return kept
