"""One motion out of several workers' versions of it, for many things at once."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aggregation_hub import TIE_TOLERANCE, FloatArray, InputError, IntArray
from aggregation_hub.provisional import expand, middle_rectangles, robust_mean
from aggregation_hub_plugins.tracks.motion import KeyFrame, Motions, needed

_DECIMALS = 6
_MOST_BOXES = 5_000_000
"""For one object: the workers, times the frames that any of them made a key frame."""


class _Moments(NamedTuple):
    """Frames of groups of tracks, in order."""

    groups: IntArray
    frames: IntArray


def fused(motions: Motions, offsets: IntArray, weights: FloatArray) -> list[list[KeyFrame]]:
    """For each group, the key frames of a box that shows where half of the weight sees it.

    It lies at the robust mean of those workers' boxes. Group `i` has the tracks from `offsets[i]`
    up to `offsets[i + 1]`, and each track has a weight.
    """
    groups, frames = _turning_points(motions, offsets)
    boxes = int((np.bincount(groups) * np.diff(offsets)).max())
    if boxes > _MOST_BOXES:
        raise InputError(
            f"the workers' tracks of one object have {boxes:,} boxes on each other's key frames, "
            f"and the limit is {_MOST_BOXES:,}. Split the video into several items."
        )
    moment, track = expand(offsets, groups)
    legs, shows = motions.legs_on(track, frames[moment])
    votes = np.sqrt(weights)[track]
    is_seen = np.bincount(moment, votes * shows) / np.bincount(moment, votes) >= 0.5 - TIE_TOLERANCE
    if not is_seen.any():
        return [[] for _ in offsets[1:]]

    counted = shows & is_seen[moment]
    drawn = motions.rectangles_on(legs[counted], frames[moment[counted]])
    seen_moment = (np.cumsum(is_seen) - 1)[moment[counted]]
    middle = partial(robust_mean, seen_moment, weights=weights[track[counted]])
    rectangles = middle_rectangles(drawn, seen_moment, middle).round(_DECIMALS) + 0.0

    # No track shows on a group's first frame, so no stretch runs on from the group before.
    stretch_of = np.cumsum(is_seen & ~np.roll(is_seen, 1))[is_seen] - 1
    seen = _Moments(groups[is_seen], frames[is_seen])
    return _key_frames(seen, stretch_of, rectangles, len(offsets) - 1)


def _turning_points(motions: Motions, offsets: IntArray) -> _Moments:
    """Every key frame, and the frames on both sides of each appearance and disappearance."""
    group_of_leg = np.searchsorted(offsets, motions.tracks, side="right") - 1
    lasts = motions.ends_stretch
    firsts = np.roll(lasts, 1)
    groups = np.concatenate([group_of_leg, group_of_leg[firsts], group_of_leg[lasts]])
    frames = np.concatenate([motions.starts, motions.starts[firsts] - 1, motions.stops[lasts]])
    distinct, ranks = np.unique(frames, return_inverse=True)
    groups, ranks = np.divmod(np.unique(groups * len(distinct) + ranks), len(distinct))
    return _Moments(groups, distinct[ranks])


def _key_frames(
    seen: _Moments, stretch_of: IntArray, rectangles: FloatArray, group_count: int
) -> list[list[KeyFrame]]:
    """For each group, those of its moments that are needed. A gap follows each inner stretch."""
    unwrapped = rectangles.copy()
    unwrapped[:, 4] -= 360 * np.cumsum(np.round(np.diff(rectangles[:, 4], prepend=0) / 360))
    kept = needed(stretch_of, seen.frames, unwrapped)
    gap_after = (np.diff(stretch_of, append=-1) != 0) & (np.diff(seen.groups, append=-1) == 0)
    x, y, width, height, rotation = rectangles.T
    columns = (seen.frames, x, y, np.abs(width), np.abs(height), rotation % 360, gap_after)
    keys = list(map(KeyFrame, *(column[kept].tolist() for column in columns)))
    offsets = np.searchsorted(seen.groups[kept], np.arange(group_count + 1)).tolist()
    return [keys[start:stop] for start, stop in pairwise(offsets)]
