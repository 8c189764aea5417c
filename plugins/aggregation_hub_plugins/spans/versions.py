"""Gathers the spans that are different workers' versions of one thing."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub import (
    TIE_TOLERANCE,
    Blocks,
    BoolArray,
    FloatArray,
    InputError,
    IntArray,
    Span,
    quoted,
)
from aggregation_hub.provisional import MOST_PAIRS
from aggregation_hub_plugins.regions.marks import Proposals


@dataclass(frozen=True, eq=False)
class Versions:
    """Overlapping spans are rivals, unless workers draw such spans together."""

    spans: Proposals[Span]
    things: Proposals[Span]
    """The things, each represented by its most drawn version."""
    thing_of: IntArray
    """For each span, its thing."""
    rivals: list[list[int]]
    """For each span, those that cannot be right along with it."""

    @classmethod
    def of(cls, spans: Proposals[Span], nesting: Container[frozenset[str]]) -> Self:
        """The most drawn span founds a thing, and each next one joins the nearest rival's."""
        overlap = spans.annotations.values.overlap
        rivals, founder_of = _rivals(spans, nesting), [-1] * len(spans)
        for index in np.argsort(-spans.votes(), kind="stable").tolist():
            founder_of[index] = max(
                (rival for rival in rivals[index] if founder_of[rival] == rival),
                key=lambda rival: overlap(spans.things[index], spans.things[rival]),
                default=index,
            )
        founders, thing_of = np.unique(np.array(founder_of, np.int64), return_inverse=True)
        # An answer that drew several versions of a thing marks it once.
        size = len(spans.annotations)
        marked, answers = np.divmod(np.unique(thing_of[spans.marked] * size + spans.answers), size)
        names = [spans.things[founder] for founder in founders.tolist()]
        things = Proposals(spans.annotations, names, spans.items[founders], answers, marked)
        return cls(spans, things, thing_of, rivals)

    def choose(self, chances: FloatArray, wanted: BoolArray) -> tuple[BoolArray, BoolArray]:
        """The likeliest wanted spans of which no two are rivals, and those that lost by a tie."""
        kept, tied = np.zeros((2, len(chances)), dtype=bool)
        order = np.argsort(-np.round(chances / TIE_TOLERANCE), kind="stable")
        for index in order[wanted[order]].tolist():
            ahead = [chances[rival] for rival in self.rivals[index] if kept[rival]]
            kept[index] = not ahead
            tied[index] = bool(ahead) and max(ahead) - chances[index] <= TIE_TOLERANCE
        return kept, tied


def gather_versions(blocks: Blocks[Proposals[Span]]) -> Blocks[Versions]:
    """Each block's versions, once it is known which labels nest.

    The spans of some labels are meant to overlap, as a city's name in a club's does. Such labels
    overlap as often within one answer as between two answers, and rival labels only between
    answers. The line is drawn halfway.
    """
    within, between = blocks.sum(_overlaps_of_labels)
    nesting = {
        both
        for both in within
        if len(both) == 2 and within[both] > between[both] / 2 * (1 + TIE_TOLERANCE)
    }
    return blocks.map(Versions.of, nesting)


def _overlaps_of_labels(spans: Proposals[Span]) -> tuple[Counter[Any], Counter[Any]]:
    """For each pair of labels, how often their spans overlap in one answer, and between two."""
    drawn_by = [set(answers) for answers in spans.answers_of]
    answer_counts = spans.annotations.answers_per_item[spans.items].tolist()
    within: Counter[Any] = Counter()
    between: defaultdict[Any, float] = defaultdict(float)
    for one, other in _overlapping(spans):
        labels = frozenset((spans.things[one].label, spans.things[other].label))
        together = len(drawn_by[one] & drawn_by[other])
        apart = len(drawn_by[one]) * len(drawn_by[other]) - together
        within[labels] += together
        between[labels] += apart / max(answer_counts[one] - 1, 1)
    return within, Counter(between)


def _rivals(spans: Proposals[Span], nesting: Container[frozenset[str]]) -> list[list[int]]:
    """For each span, those that overlap it, were never drawn with it and do not nest with it."""
    drawn_by = [set(answers) for answers in spans.answers_of]
    rivals: list[list[int]] = [[] for _ in range(len(spans))]
    for one, other in _overlapping(spans):
        labels = frozenset((spans.things[one].label, spans.things[other].label))
        if labels not in nesting and drawn_by[one].isdisjoint(drawn_by[other]):
            rivals[one].append(other)
            rivals[other].append(one)
    return rivals


def _overlapping(spans: Proposals[Span]) -> Iterator[tuple[int, int]]:
    """Each pair of spans on one item that share a character. Spans are sorted by their start."""
    starts, ends = np.array([span[:2] for span in spans.things], np.int64).reshape(-1, 2).T
    origins = spans.items * (ends.max(initial=0) + 1)
    firsts = np.arange(len(spans)) + 1
    stops = np.maximum(np.searchsorted(origins + starts, origins + ends), firsts)
    pairs_by_item = 2 * spans.sum_by_item((stops - firsts).astype(float))
    if pairs_by_item.max() > MOST_PAIRS:
        item = spans.annotations.item_ids[int(pairs_by_item.argmax())]
        raise InputError(
            f"on item {quoted(item)}, there are over "
            f"{MOST_PAIRS:,} pairs of spans that lie on top of each other, which is too many to "
            "match. Split the item into several."
        )
    for one, stop in enumerate(stops.tolist()):
        for other in range(one + 1, stop):
            yield one, other
