"""Gathers the spans that are different workers' versions of one thing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.spans.drawn import Bare


@dataclass(frozen=True, eq=False)
class Versions:
    """Overlapping spans are rivals, unless workers draw such spans together."""

    things: Proposals[Bare]
    """Each named by its most drawn version."""
    thing_of: IntArray
    """For each span, its thing."""
    rivals: list[list[int]]
    """For each span, those that cannot be right along with it."""

    @classmethod
    def of(cls, spans: Proposals[Bare]) -> Self:
        """The most drawn span founds a thing, and each next one joins the nearest rival's."""
        rivals, founder_of = _rivals(spans), [-1] * len(spans)
        for index in np.argsort(-spans.votes(), kind="stable").tolist():
            founder_of[index] = max(
                (rival for rival in rivals[index] if founder_of[rival] == rival),
                key=lambda rival: iou(spans.things[index], spans.things[rival]),
                default=index,
            )
        founders, thing_of = np.unique(np.array(founder_of, np.int64), return_inverse=True)
        size = len(spans.annotations)
        marked, answers = np.divmod(np.unique(thing_of[spans.marked] * size + spans.answers), size)
        names = [spans.things[founder] for founder in founders.tolist()]
        things = Proposals(spans.annotations, names, spans.items[founders], answers, marked)
        return cls(things, thing_of, rivals)

    def choose(self, chances: FloatArray, wanted: BoolArray) -> tuple[BoolArray, BoolArray]:
        """The likeliest wanted spans of which no two are rivals, and those that lost by a tie."""
        kept, tied = np.zeros((2, len(chances)), dtype=bool)
        order = np.argsort(-np.round(chances / TIE_TOLERANCE), kind="stable")
        for index in order[wanted[order]].tolist():
            ahead = [chances[rival] for rival in self.rivals[index] if kept[rival]]
            kept[index] = not ahead
            tied[index] = bool(ahead) and max(ahead) - chances[index] <= TIE_TOLERANCE
        return kept, tied


def iou(one: Bare, other: Bare) -> float:
    """The characters that two spans share, over those that they cover together."""
    shared = min(one[1], other[1]) - max(one[0], other[0])
    covered = max(one[1], other[1]) - min(one[0], other[0])
    return max(shared, 0) / covered if covered else 1.0


def _rivals(spans: Proposals[Bare]) -> list[list[int]]:
    drawn_by = [set(answers) for answers in spans.split(spans.answers.tolist())]
    sizes = spans.annotations.answers_per_item[spans.items].tolist()
    pairs = list(_overlapping(spans))
    # If two labels nest, they overlap as often within one answer as between two answers.
    within: Counter[frozenset[str]] = Counter()
    between: dict[frozenset[str], float] = {}
    labels = [frozenset((spans.things[one][2], spans.things[other][2])) for one, other in pairs]
    for (one, other), both in zip(pairs, labels, strict=True):
        together = len(drawn_by[one] & drawn_by[other])
        across = (len(drawn_by[one]) * len(drawn_by[other]) - together) / max(sizes[one] - 1, 1)
        within[both] += together
        between[both] = between.get(both, 0) + across
    rivals: list[list[int]] = [[] for _ in range(len(spans))]
    for (one, other), both in zip(pairs, labels, strict=True):
        nest = len(both) == 2 and within[both] > between[both] / 2
        if not nest and drawn_by[one].isdisjoint(drawn_by[other]):
            rivals[one].append(other)
            rivals[other].append(one)
    return rivals


def _overlapping(spans: Proposals[Bare]) -> Iterator[tuple[int, int]]:
    """Each pair of spans on one item that share a character. Spans are sorted by their start."""
    stops = spans.offsets[spans.items + 1].tolist()
    for one, (_, end, _) in enumerate(spans.things):
        for other in range(one + 1, stops[one]):
            if spans.things[other][0] >= end:
                break
            yield one, other
