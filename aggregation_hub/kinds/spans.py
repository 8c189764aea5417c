"""The kind `spans`: labelled stretches of a text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub.arrays import FloatArray
from aggregation_hub.kinds.attributes import Attribute, RegionChoices, region_note
from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.regions import Regions, first_object
from aggregation_hub.kinds.simulation import pick, slip
from aggregation_hub.model.figures import Highlight

_LONGEST_TEXT = 2**31
"""No text has this many characters, so a larger offset is a mistake."""
_SIMULATED_CLASSES = ("a", "b", "c")


class Span(NamedTuple):
    """The characters from `start` up to, but without, `end`."""

    start: int
    end: int
    label: str
    choices: RegionChoices = ()
    attributes: tuple[Attribute, ...] = ()


class Spans(Regions[Span]):
    """Sorted spans per answer, which may overlap. Similarity is the F1 of exact matches."""

    kind = "spans"
    needs_all_labels = False
    expects = 'a JSON list such as [{"start": 0, "end": 3, "label": "PER"}], in whole characters'

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        """Times in a recording have the same keys, but fractions or a channel."""
        if "start" not in first_object(plain):
            return False
        objects = [fields for fields in plain if isinstance(fields, dict)]
        ends = [fields.get(key) for fields in objects for key in ("start", "end")]
        has_fraction = any(isinstance(end, float) and not end.is_integer() for end in ends)
        return not has_fraction and "channel" not in objects[0]

    @classmethod
    def parse_region(cls, fields: dict[str, Any], label: str) -> Span:
        start, end = float(fields["start"]), float(fields["end"])
        if not (start.is_integer() and end.is_integer() and 0 <= start <= end < _LONGEST_TEXT):
            raise ValueError("a span that is not a range of characters")
        return Span(int(start), int(end), label)

    @classmethod
    def region_to_json(cls, region: Span) -> dict[str, Any]:
        return {"start": region.start, "end": region.end}

    @classmethod
    def describe(cls, label: tuple[Span, ...], text: str | None = None) -> str:
        if text is not None and all(span.end <= len(text) for span in label):
            return ", ".join(f"{text[span.start : span.end]} [{span.label}]" for span in label)
        return ", ".join(f"{span.start}-{span.end} [{span.label}]" for span in label)

    @classmethod
    def draw(cls, label: tuple[Span, ...], reference: tuple[Span, ...]) -> list[Highlight]:
        return [Highlight(span.start, span.end, span.label, region_note(span)) for span in label]

    def overlap(self, one: Span, other: Span) -> float:
        """The characters that two spans share, over those that they cover together."""
        shared = min(one.end, other.end) - max(one.start, other.start)
        covered = max(one.end, other.end) - min(one.start, other.start)
        return max(shared, 0) / covered if covered else 1.0

    def bounds(self, regions: Sequence[Span]) -> FloatArray:
        return np.array([(span.start, 0, span.end, 0) for span in regions], dtype=float)

    def fuse(self, regions: Sequence[Span], weights: FloatArray) -> Span:
        """The span whose ends have the most weight. An average could end inside a word."""
        support: defaultdict[tuple[int, int], float] = defaultdict(float)
        for span, weight in zip(regions, weights, strict=True):
            support[span.start, span.end] += weight
        return max(regions, key=lambda span: support[span.start, span.end])

    def compare(self, one: tuple[Span, ...], other: tuple[Span, ...]) -> float:
        spans, other_spans = {span[:3] for span in one}, {span[:3] for span in other}
        return dice(len(spans & other_spans), len(spans), len(other_spans))

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[tuple[Span, ...]]:
        return [_simulate_truth(random) for _ in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[tuple[Span, ...]], accuracies: Sequence[float], random: Generator
    ) -> list[tuple[Span, ...]]:
        return [
            _simulate_answer(truth, accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]


def _simulate_truth(random: Generator) -> tuple[Span, ...]:
    """Spans of 8 characters, in about a third of six slots that are 20 characters apart."""
    starts = 20 * np.flatnonzero(random.random(6) < 0.35) + 5
    return tuple(
        Span(start, start + 8, pick(_SIMULATED_CLASSES, random)) for start in starts.tolist()
    )


def _simulate_answer(
    truth: tuple[Span, ...], accuracy: float, random: Generator
) -> tuple[Span, ...]:
    """A worker misses spans. Half as often, they misplace an end, mislabel one, or invent one."""
    care = (1 + accuracy) / 2
    spans = []
    for span in truth:
        if random.random() < accuracy:
            end = span.end + slip(0, (-3, 4), care, random)
            spans.append(Span(span.start, end, slip(span.label, _SIMULATED_CLASSES, care, random)))
    if random.random() > care:
        start = int(random.integers(120))
        spans.append(Span(start, start + 4, pick(_SIMULATED_CLASSES, random)))
    return tuple(sorted(spans))
