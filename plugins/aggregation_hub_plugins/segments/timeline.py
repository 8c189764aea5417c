"""Makes a consensus of segments into a timeline such as the workers drew.

Segments that were fused one by one can overlap where no worker's do, and leave a gap where every
worker marked something. A vote at each moment settles both.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from aggregation_hub import Annotations, Blocks, FloatArray, IntArray
from aggregation_hub.provisional import Region, bare
from aggregation_hub_plugins.regions.amending import relinked
from aggregation_hub_plugins.regions.blockwise import encode, numbering
from aggregation_hub_plugins.regions.intervals import ranges
from aggregation_hub_plugins.segments.kind import Segment, Segments

Lane: TypeAlias = Callable[[Segment], Hashable]
"""Gives a segment's lane. The segments of one lane do not overlap."""

_MOST_OVERLAPS = 0.05
"""This share of the workers' segments may run into the next one on their lane, by mistake."""
_NOBODY = -1


def lanes_of(blocks: Blocks[Annotations[Segments]]) -> Lane | None:
    """Whether the workers keep all of a channel's segments apart, or each label's, or none."""
    for lane in (attrgetter("channel"), attrgetter("channel", "label")):
        overlaps, segments = blocks.sum(_count_overlaps, lane)
        if overlaps <= _MOST_OVERLAPS * segments:
            return lane
    return None


def _count_overlaps(block: Annotations[Segments], lane: Lane) -> tuple[int, int]:
    """How many segments run into the next one on their lane, and how many are on a lane."""
    lanes = [each for answer in block.values for each in _by_lane(answer, lane).values()]
    overlaps = sum(one.end > other.start for each in lanes for one, other in pairwise(each))
    return overlaps, sum(map(len, lanes))


def tidy(
    kept: Sequence[Segment], answers: Sequence[Sequence[Segment]], lane: Lane, threshold: float
) -> list[Region]:
    """The kept segments without overlaps, and with all that over `threshold` of workers marked."""
    kept_by_lane = _by_lane(kept, lane)
    drawn_by_lane = _by_lane((segment for answer in answers for segment in answer), lane)
    pieces = [(segment, segment) for segment in kept if segment.start == segment.end]
    for name, drawn in drawn_by_lane.items():
        pieces.extend(
            _tidy_lane(kept_by_lane.get(name, []), sorted(drawn), threshold * len(answers))
        )
    successors: dict[Region, Region] = {bare(old): new for old, new in reversed(pieces)}
    return [relinked(new, successors) for _, new in pieces]


def _by_lane(segments: Iterable[Segment], lane: Lane) -> dict[Hashable, list[Segment]]:
    """The segments that last for a while. Instants are on no lane."""
    lanes = defaultdict(list)
    for segment in segments:
        if segment.start < segment.end:
            lanes[lane(segment)].append(segment)
    return lanes


def _tidy_lane(
    kept: Sequence[Segment], drawn: Sequence[Segment], votes_to_exceed: float
) -> Iterator[tuple[Segment, Segment]]:
    """Each segment of the lane, after the kept one that it comes from, or itself if it is new."""
    cuts = np.unique([segment[:2] for segment in (*kept, *drawn)])
    labels = sorted({segment.label for segment in (*kept, *drawn)})
    votes = _Votes(drawn, cuts, labels)

    # A moment is the time from one cut to the next. The shorter of two segments wins a tie for it.
    owners = sorted(kept, key=lambda segment: segment.start - segment.end)
    owner_of, best = np.full(len(cuts) - 1, _NOBODY), np.zeros(len(cuts) - 1)
    for owner, segment in enumerate(owners):
        moments = np.arange(*np.searchsorted(cuts, segment[:2]))
        own_votes = votes.of(segment.label, moments)
        wins = own_votes >= best[moments]
        owner_of[moments[wins]], best[moments[wins]] = owner, own_votes[wins]

    is_gap = (owner_of == _NOBODY) & (votes.totals > votes_to_exceed)
    for label_code, start, stop in _runs(np.where(is_gap, votes.leaders(), _NOBODY).tolist()):
        beside = [owner_of[moment] for moment in (start - 1, stop) if 0 <= moment < len(owner_of)]
        label = labels[label_code]
        alike = [owner for owner in beside if owner != _NOBODY and owners[owner].label == label]
        if not alike:
            owners.append(Segment(float(cuts[start]), float(cuts[stop]), label, drawn[0].channel))
        owner_of[start:stop] = alike[0] if alike else len(owners) - 1

    for owner, start, stop in _runs(owner_of.tolist()):
        yield owners[owner], owners[owner]._replace(start=float(cuts[start]), end=float(cuts[stop]))


class _Votes:
    """For the time from each cut to the next, how many segments with each label cover it.

    Only the labels that a moment has are counted, since every segment may have one of its own.
    """

    def __init__(self, segments: Sequence[Segment], cuts: FloatArray, labels: list[str]) -> None:
        self._code_of = numbering(labels)
        starts, stops = np.searchsorted(cuts, [segment[:2] for segment in segments]).T
        moments, codes = (
            ranges(starts, stops),
            encode([each.label for each in segments], self._code_of),
        )
        self._cells = np.sort(moments * len(labels) + np.repeat(codes, stops - starts))
        self.totals = np.bincount(moments, minlength=len(cuts) - 1)

    def of(self, label: str, moments: IntArray) -> IntArray:
        return self._counts(moments * len(self._code_of) + self._code_of[label])

    def leaders(self) -> IntArray:
        """For each moment, the code of the label with the most votes. A tie goes to the first."""
        moments, codes = np.divmod(self._cells, len(self._code_of))
        best_first = np.lexsort((-self._counts(self._cells), moments))
        first_of_moment = np.cumsum(self.totals) - self.totals
        return np.asarray(np.append(codes[best_first], _NOBODY)[first_of_moment])

    def _counts(self, cells: IntArray) -> IntArray:
        return np.searchsorted(self._cells, cells, "right") - np.searchsorted(self._cells, cells)


def _runs(codes: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each run of one code other than `_NOBODY`, as the code, its start and its stop."""
    start = 0
    for code, run in groupby(codes):
        stop = start + len(list(run))
        if code != _NOBODY:
            yield code, start, stop
        start = stop
