"""How segments are read, compared, fused, drawn and simulated."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray, Spans
from aggregation_hub.provisional import (
    Attribute,
    Period,
    RegionChoices,
    first_object,
    middle_two,
    parse_number,
    region_note,
)
from aggregation_hub_plugins.regions.blockwise import encode
from aggregation_hub_plugins.regions.simulation import SimulatedRegions
from aggregation_hub_plugins.segments.pace import length_of_instant, telling_labels


class Segment(NamedTuple):
    """The time from `start` up to, but without, `end`. If they are equal, it is an instant."""

    start: float
    end: float
    label: str
    channel: str = ""
    choices: RegionChoices = ()
    attributes: tuple[Attribute, ...] = ()


class Segments(SimulatedRegions[Segment]):
    """Sorted segments per answer. Similarity is the F1 of same-label matches at an IoU of 0.5."""

    kind = "segments"
    needs_all_labels = False
    expects = 'a JSON list such as [{"start": 1.5, "end": 4.25, "label": "speech"}]'

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return "start" in first_object(plain) and not Spans.recognises(plain)

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Segment:
        start, end = parse_number(fields["start"]), parse_number(fields["end"])
        if end < start:
            raise ValueError("a segment that ends before it starts")
        channel = fields.get("channel")
        return Segment(start, end, label, "" if channel is None else str(channel).strip())

    @classmethod
    def region_to_json(cls, region: Segment) -> dict[str, Any]:
        channel = {"channel": region.channel} if region.channel else {}
        return {"start": region.start, "end": region.end, **channel}

    @classmethod
    def describe(cls, label: tuple[Segment, ...], text: str | None = None) -> str:
        return ", ".join(
            f"{round(start, 3):.15g}-{round(end, 3):.15g} [{name}]"
            for start, end, name, *_ in label
        )

    @classmethod
    def draw(cls, label: tuple[Segment, ...], reference: tuple[Segment, ...]) -> list[Period]:
        has_channels = any(segment.channel not in ("", "0") for segment in (*label, *reference))
        periods = []
        for segment in label:
            notes = [f"channel {segment.channel}" if has_channels else "", region_note(segment)]
            periods.append(Period(*segment[:3], note="; ".join(filter(None, notes))))
        return periods

    def bounds(self, regions: Sequence[Segment]) -> FloatArray:
        starts, ends = self._extents(regions)
        rows = _channel_codes(regions)
        return np.column_stack([starts, rows, ends, rows])

    def overlap(self, one: Segment, other: Segment) -> float:
        return float(self.overlaps([one, other], np.array([0]), np.array([1]))[0])

    def overlaps(self, regions: Sequence[Segment], ones: IntArray, others: IntArray) -> FloatArray:
        """The time that two segments of one channel share, over the time that they cover."""
        (starts, ends), channels = self._extents(regions), _channel_codes(regions)
        shared = np.minimum(ends[ones], ends[others]) - np.maximum(starts[ones], starts[others])
        covered = np.maximum(ends[ones], ends[others]) - np.minimum(starts[ones], starts[others])
        ious = np.divide(shared.clip(0), covered, out=np.ones(len(ones)), where=covered > 0)
        return np.asarray(ious * (channels[ones] == channels[others]))

    def fuse(self, regions: Sequence[Segment], weights: FloatArray) -> Segment:
        return self.fuse_groups([regions], weights)[0]

    def fuse_groups(
        self, groups: Sequence[Sequence[Segment]], weights: FloatArray | None
    ) -> list[Segment]:
        """The median start and the median end. Between two middle ones, the outer is taken.

        Weights would not bring the ends any closer to the truth, and are not used.
        """
        if not groups:
            return []
        group_of = np.repeat(np.arange(len(groups)), [*map(len, groups)])
        starts, ends = _ends(list(chain.from_iterable(groups)))
        votes = np.ones(len(group_of))
        start = middle_two(group_of, starts, votes)[0]
        early_end, late_end = middle_two(group_of, ends, votes)
        are_instants = np.bincount(group_of, starts != ends) == 0
        fused = zip(
            groups,
            start.tolist(),
            np.where(are_instants, early_end, late_end).tolist(),
            strict=True,
        )
        return [group[0]._replace(start=start, end=end) for group, start, end in fused]

    @classmethod
    def simulate_region(cls, place: int, label: str, random: Generator) -> Segment:
        start = round(10 * place + random.uniform(2, 3), 2)
        return Segment(start, round(start + random.uniform(2, 5), 2), label)

    @classmethod
    def misplace(cls, region: Segment, error: float, random: Generator) -> Segment:
        ends = random.normal(region[:2], 1.5 * error * (region.end - region.start))
        start, end = sorted(ends.round(2).tolist())
        return region._replace(start=start, end=end)

    @classmethod
    def pick_yardstick(cls, labels: Sequence[tuple[Segment, ...]]) -> list[tuple[Segment, ...]]:
        return telling_labels(labels)

    @cached_property
    def _instant(self) -> float:
        return length_of_instant(self.yardstick)

    def _extents(self, segments: Sequence[Segment]) -> tuple[FloatArray, FloatArray]:
        """The starts and the ends, with some time on both sides of each instant."""
        starts, ends = _ends(segments)
        is_instant = starts == ends
        margins = is_instant * self._instant / 2 if is_instant.any() else 0
        return starts - margins, ends + margins


def _ends(segments: Sequence[Segment]) -> FloatArray:
    """A row of the starts, and a row of the ends."""
    return np.array([segment[:2] for segment in segments], dtype=float).T


def _channel_codes(segments: Sequence[Segment]) -> IntArray:
    return encode([segment.channel for segment in segments])
