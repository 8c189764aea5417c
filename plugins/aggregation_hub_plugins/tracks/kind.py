"""How tracks are read, compared, fused, drawn and simulated."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray
from aggregation_hub.provisional import (
    Attribute,
    Period,
    RegionChoices,
    batches,
    first_object,
    parse_number,
    region_note,
)
from aggregation_hub_plugins.regions.simulation import SimulatedRegions
from aggregation_hub_plugins.tracks.fusing import fused
from aggregation_hub_plugins.tracks.motion import COMPARED_FRAMES, KeyFrame, Motions, stretches

_MEASURES = ("x", "y", "width", "height")
_BOXES_AT_ONCE = 1 << 17
"""Tracks are fused in batches with about this many boxes: each worker's, on each key frame."""
_COST_OF_A_TRACK = 2.0
"""Comparing two tracks frame by frame takes about as long as matching eight boxes."""
_FRAMES_PER_COST, _KEYFRAMES_PER_COST = 200, 100
"""So many frames, or key frames, take about as long as two boxes take to be matched."""
_MOST_KEYFRAMES = 100_000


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
    needs_all_labels = False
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
            for first, last in stretches(track.keyframes):
                path = f"from ({first.x:.3g}, {first.y:.3g}) to ({last.x:.3g}, {last.y:.3g})"
                note = "; ".join(filter(None, [path, region_note(track)]))
                periods.append(Period(first.frame, last.frame + 1, track.label, note))
        return periods

    def bounds(self, regions: Sequence[Track]) -> FloatArray:
        """From the first frame to the last, and as far left and right as the box goes."""
        return _motions(regions).extents()[:, :, :2].reshape(-1, 4)

    def overlap(self, one: Track, other: Track) -> float:
        return float(self.overlaps([one, other], np.array([0]), np.array([1]))[0])

    def overlaps(self, regions: Sequence[Track], ones: IntArray, others: IntArray) -> FloatArray:
        """The boxes' mean IoU over the frames on which either shows."""
        motions = _motions(regions)
        # Bounds have no room for how far up and down a box goes, so that is checked here.
        top, bottom = motions.extents()[:, :, 2].T
        may_meet = (top[ones] <= bottom[others]) & (top[others] <= bottom[ones])
        overlaps = np.zeros(len(ones))
        overlaps[may_meet] = motions.mean_ious(ones[may_meet], others[may_meet])
        return overlaps

    def overlap_costs(self, regions: Sequence[Track]) -> FloatArray:
        frames = np.array(
            [track.keyframes[-1].frame - track.keyframes[0].frame for track in regions]
        )
        keys = np.array([len(track.keyframes) for track in regions])
        costs = frames.clip(max=COMPARED_FRAMES) / _FRAMES_PER_COST + keys / _KEYFRAMES_PER_COST
        return np.asarray(costs.clip(1))

    @classmethod
    def comparison_cost(cls, label: tuple[Track, ...]) -> float:
        return max(_COST_OF_A_TRACK * len(label), 1.0)

    def fuse(self, regions: Sequence[Track], weights: FloatArray) -> Track:
        return self.fuse_groups([regions], weights)[0]

    def fuse_groups(
        self, groups: Sequence[Sequence[Track]], weights: FloatArray | None
    ) -> list[Track]:
        """It shows where half of the weight sees it, at the robust mean of those workers' boxes."""
        counts = np.array([*map(len, groups)], dtype=np.int64)
        offsets = np.cumsum([0, *counts])
        weights = np.ones(offsets[-1]) if weights is None else weights
        keys = np.array([sum(len(track.keyframes) for track in group) for group in groups])
        motions: list[list[KeyFrame]] = []
        for batch in batches(counts * keys, _BOXES_AT_ONCE):
            own = offsets[batch.start : batch.stop + 1]
            tracks = _motions(list(chain.from_iterable(groups[batch])))
            motions += fused(tracks, own - own[0], weights[own[0] : own[-1]])
        return list(map(_fused_track, groups, motions))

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


def _motions(tracks: Sequence[Track]) -> Motions:
    return Motions([track.keyframes for track in tracks])


def _fused_track(group: Sequence[Track], motion: list[KeyFrame]) -> Track:
    """Tracks that all move alike keep their key frames."""
    first = group[0]
    if not motion or all(track.keyframes == first.keyframes for track in group):
        return first
    return first._replace(keyframes=tuple(motion))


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
