"""How tracks are read, compared, fused, drawn and simulated."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub import TIE_TOLERANCE, FloatArray, IntArray
from aggregation_hub.provisional import (
    Attribute,
    Period,
    RegionChoices,
    first_object,
    middle_rectangles,
    parse_number,
    rectangle_corners,
    rectangle_ious,
    region_note,
    robust_mean,
)
from aggregation_hub_plugins.regions.simulation import SimulatedRegions
from aggregation_hub_plugins.tracks.motion import (
    KeyFrame,
    needed,
    rectangles_on,
    shows_on,
    stretches,
)

_MEASURES = ("x", "y", "width", "height")
_COMPARED_FRAMES = 2_000
"""Two tracks that last longer are compared on this many frames, evenly spread."""
_COST_OF_A_TRACK = 2.0
"""Comparing two tracks frame by frame takes about as long as matching eight boxes."""
_MOST_KEYFRAMES = 100_000
_DECIMALS = 6


class Track(NamedTuple):
    """A box that moves in a straight line from each key frame to the next."""

    keyframes: tuple[KeyFrame, ...]
    label: str
    frame_count: int = 0
    """Of the video, or 0 if it is not known."""
    duration: float = 0.0
    """Of the video, in seconds, or 0 if it is not known."""
    choices: RegionChoices = ()
    attributes: tuple[Attribute, ...] = ()


class Tracks(SimulatedRegions[Track]):
    """Sorted tracks per answer. Similarity is the F1 of same-label matches at a mean IoU of 0.5."""

    kind = "tracks"
    expects = (
        'a JSON list such as [{"label": "car", "keyframes": '
        '[{"frame": 1, "x": 1, "y": 2, "width": 30, "height": 40}]}]'
    )

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return "keyframes" in first_object(plain)

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Track:
        if not 0 < len(fields["keyframes"]) <= _MOST_KEYFRAMES:
            raise ValueError(f"a track that does not have 1 to {_MOST_KEYFRAMES:,} key frames")
        by_frame = {key.frame: key for key in map(_parse_keyframe, fields["keyframes"])}
        *earlier, last = sorted(by_frame.values())
        frame_count = parse_number(fields.get("frame_count") or 0)
        duration = parse_number(fields.get("duration") or 0)
        return Track((*earlier, last._replace(gap_after=False)), label, int(frame_count), duration)

    @classmethod
    def region_to_json(cls, region: Track) -> dict[str, Any]:
        keyframes = list(map(_keyframe_to_json, region.keyframes))
        video = {"frame_count": region.frame_count, "duration": region.duration}
        return {"keyframes": keyframes} | {name: value for name, value in video.items() if value}

    @classmethod
    def describe(cls, label: tuple[Track, ...], text: str | None = None) -> str:
        return ", ".join(
            f"frames {track.keyframes[0].frame}-{track.keyframes[-1].frame} [{track.label}]"
            for track in label
        )

    @classmethod
    def draw(cls, label: tuple[Track, ...], reference: tuple[Track, ...]) -> list[Period]:
        periods = []
        for track in label:
            for start, stop in stretches(track.keyframes).reshape(-1, 2).tolist():
                (x, y, *_), (to_x, to_y, *_) = rectangles_on(
                    np.array([start, stop - 1]), track.keyframes
                )
                path = f"from ({x:.3g}, {y:.3g}) to ({to_x:.3g}, {to_y:.3g})"
                note = "; ".join(filter(None, [path, region_note(track)]))
                periods.append(Period(start, stop, track.label, note))
        return periods

    def bounds(self, regions: Sequence[Track]) -> FloatArray:
        """From the first frame to the last, and as far left and right as the box goes."""
        return _extents(regions)[:, :, :2].reshape(-1, 4)

    def overlaps(self, regions: Sequence[Track], ones: IntArray, others: IntArray) -> FloatArray:
        """Bounds have no room for how far up and down a box goes, so that is checked here."""
        top, bottom = _extents(regions)[:, :, 2].T
        may_meet = (top[ones] <= bottom[others]) & (top[others] <= bottom[ones])
        overlaps = np.zeros(len(ones))
        overlaps[may_meet] = super().overlaps(regions, ones[may_meet], others[may_meet])
        return overlaps

    @classmethod
    def comparison_cost(cls, label: tuple[Track, ...]) -> float:
        return max(_COST_OF_A_TRACK * len(label), 1.0)

    def overlap(self, one: Track, other: Track) -> float:
        """The boxes' mean IoU over the frames on which either shows."""
        first, last = (
            min(one.keyframes[0].frame, other.keyframes[0].frame),
            max(one.keyframes[-1].frame, other.keyframes[-1].frame),
        )
        frames = np.arange(first, last + 1, (last - first) // _COMPARED_FRAMES + 1)
        shows, other_shows = shows_on(frames, one.keyframes), shows_on(frames, other.keyframes)
        shared = frames[shows & other_shows]
        ious = rectangle_ious(
            rectangles_on(shared, one.keyframes), rectangles_on(shared, other.keyframes)
        )
        return float(ious.sum() / np.count_nonzero(shows | other_shows))

    def fuse(self, regions: Sequence[Track], weights: FloatArray) -> Track:
        """It shows where half of the weight sees it, at the robust mean of those workers' boxes."""
        if all(track.keyframes == regions[0].keyframes for track in regions):
            return regions[0]
        frames = _turning_points(regions)
        shows = np.array([shows_on(frames, track.keyframes) for track in regions])
        votes = np.sqrt(weights)
        positions = np.flatnonzero(votes @ shows / votes.sum() >= 0.5 - TIE_TOLERANCE)
        keyframes = [
            key
            for run in np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
            if len(run)
            for key in _fuse_stretch(regions, weights, frames[run])
        ]
        if not keyframes:
            return regions[0]
        *earlier, last = keyframes
        return regions[0]._replace(keyframes=(*earlier, last._replace(gap_after=False)))

    @classmethod
    def simulate_region(cls, place: int, label: str, random: Generator) -> Track:
        width, height = random.uniform(30, 60, 2).round(1).tolist()
        frames = random.integers(1, 20) + np.cumsum(random.integers(10, 30, 3))
        corners = (150 * np.array(divmod(place, 4)) + random.uniform(0, 50, (3, 2))).round(1)
        keys = zip(frames.tolist(), corners.tolist(), strict=True)
        return Track(tuple(KeyFrame(frame, x, y, width, height) for frame, (x, y) in keys), label)

    @classmethod
    def misplace(cls, region: Track, error: float, random: Generator) -> Track:
        keyframes = []
        for key in region.keyframes:
            sizes = np.array([key.width, key.height] * 2)
            measures = np.abs(random.normal(key[1:5], error * sizes)).round(1).tolist()
            keyframes.append(KeyFrame(key.frame + int(random.integers(-2, 3)), *measures))
        return region._replace(keyframes=tuple(keyframes))


def _extents(tracks: Sequence[Track]) -> FloatArray:
    """For each track, a row of its least frame, x and y, and a row of its greatest."""
    keys = np.array([key for track in tracks for key in track.keyframes], dtype=float)
    starts = np.cumsum([0, *(len(track.keyframes) for track in tracks[:-1])])
    corners = rectangle_corners(keys[:, 1:6])
    least = np.minimum.reduceat(np.column_stack([keys[:, 0], corners.min(axis=1)]), starts)
    greatest = np.maximum.reduceat(np.column_stack([keys[:, 0], corners.max(axis=1)]), starts)
    # Between key frames, a box that turns may swing out by up to its diagonal.
    turns = np.logical_or.reduceat(keys[:, 5] != 0, starts)
    swing = turns * np.maximum.reduceat(np.hypot(keys[:, 3], keys[:, 4]), starts)
    margins = swing[:, None] * [0, 1, 1]
    return np.stack([least - margins, greatest + margins], axis=1)


def _parse_keyframe(fields: dict[str, Any]) -> KeyFrame:
    frame, x, y, width, height = (parse_number(fields[key]) for key in ("frame", *_MEASURES))
    if not frame.is_integer():
        raise ValueError("a track with a key frame between two frames")
    if width < 0 or height < 0:
        raise ValueError("a track whose box has a negative side")
    rotation = parse_number(fields.get("rotation") or 0) % 360
    return KeyFrame(int(frame), x, y, width, height, rotation, bool(fields.get("gap_after")))


def _keyframe_to_json(key: KeyFrame) -> dict[str, Any]:
    fields = key._asdict()
    return {name: fields[name] for name in fields if fields[name] or name in ("frame", *_MEASURES)}


def _turning_points(tracks: Sequence[Track]) -> IntArray:
    """Every key frame, and the frames on both sides of each appearance and disappearance."""
    edges = np.concatenate([stretches(track.keyframes) for track in tracks])
    keys = [key.frame for track in tracks for key in track.keyframes]
    return np.unique(np.concatenate([keys, edges - 1, edges]))


def _fuse_stretch(tracks: Sequence[Track], weights: FloatArray, frames: IntArray) -> list[KeyFrame]:
    """The key frames of a stretch without a gap, of which the last is followed by one."""
    shows = np.column_stack([shows_on(frames, track.keyframes) for track in tracks])
    drawn = np.stack([rectangles_on(frames, track.keyframes) for track in tracks], axis=1)
    frame_of, track_of = np.nonzero(shows)
    middle = partial(robust_mean, frame_of, weights=weights[track_of])
    fused = middle_rectangles(drawn[shows], frame_of, middle).round(_DECIMALS) + 0.0
    fused[:, 4] = np.unwrap(fused[:, 4], period=360)
    keyframes = []
    for position in needed(frames, fused):
        x, y, width, height, rotation = fused[position].tolist()
        is_last = position == len(frames) - 1
        keyframes.append(
            KeyFrame(int(frames[position]), x, y, abs(width), abs(height), rotation % 360, is_last)
        )
    return keyframes
