"""The kind `spans`: labelled stretches of a text."""

from typing import Any, NamedTuple

from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.kinds.regions import RegionChoices, choices_to_json, parse_choices
from aggregation_hub.model.values import Values


class Span(NamedTuple):
    """The characters from `start` up to, but without, `end`."""

    start: int
    end: int
    label: str
    choices: RegionChoices = ()


class Spans(Values[tuple[Span, ...]]):
    """Sorted spans per answer, which may overlap. Similarity is the F1 of exact matches."""

    kind = "spans"
    expects = 'a JSON list such as [{"start": 0, "end": 3, "label": "PER"}], in whole characters'
    can_be_empty = True

    @classmethod
    def parse(cls, text: str) -> tuple[Span, ...]:
        return tuple(sorted({_parse_span(region) for region in parse_list(text)}))

    @classmethod
    def to_json(cls, label: tuple[Span, ...]) -> list[dict[str, Any]]:
        return [
            {"start": span.start, "end": span.end, "label": span.label}
            | choices_to_json(span.choices)
            for span in label
        ]

    @classmethod
    def classes(cls, label: tuple[Span, ...]) -> list[str]:
        return [span.label for span in label]

    @classmethod
    def describe(cls, label: tuple[Span, ...], text: str | None = None) -> str:
        if text is not None and all(span.end <= len(text) for span in label):
            return ", ".join(f"{text[span.start : span.end]} [{span.label}]" for span in label)
        return ", ".join(f"{span.start}-{span.end} [{span.label}]" for span in label)

    def compare(self, one: tuple[Span, ...], other: tuple[Span, ...]) -> float:
        spans, other_spans = {span[:3] for span in one}, {span[:3] for span in other}
        return dice(len(spans & other_spans), len(spans), len(other_spans))


def _parse_span(region: dict[str, Any]) -> Span:
    start, end = float(region["start"]), float(region["end"])
    if not (start.is_integer() and end.is_integer() and 0 <= start <= end < 2**31):
        raise ValueError("not a range of characters")
    return Span(int(start), int(end), parse_name(region["label"]), parse_choices(region))
