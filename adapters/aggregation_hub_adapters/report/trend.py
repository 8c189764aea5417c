"""The history's figures as lines, with a point for each run that changed them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from aggregation_hub.provisional import DONE, Trend
from aggregation_hub_adapters.report.templating import percent

_MAX_POINTS = 60
_MAX_QUESTIONS = 4


class Line(NamedTuple):
    """One figure over the runs, as an SVG polyline in a square of 100, and its ends in words."""

    name: str
    points: str
    first: str
    last: str


def lines_of(trend: Trend, questions: Sequence[str]) -> list[Line]:
    """The progress, and the agreement and accuracy of the first few of `questions`."""
    runs = [figures for figures, _ in groupby(trend.points, attrgetter("figures"))]
    step = math.ceil(len(runs) / _MAX_POINTS)
    runs = [*runs[:-1:step], runs[-1]]
    lines = list(_line("Labels done", [_share_done(run["progress"]) for run in runs], percent))
    for question in questions[:_MAX_QUESTIONS]:
        where = f", {question}" if len(questions) > 1 else ""
        own = [run["questions"].get(question, {}) for run in runs]
        lines += _line(f"Agreement{where}", [each.get("alpha") for each in own], "{:z.2f}".format)
        lines += _line(f"Accuracy{where}", [each.get("accuracy") for each in own], percent)
    return lines


def _share_done(progress: Mapping[str, Any]) -> float:
    return float(sum(progress[status] for status in DONE) / sum(progress.values()))


def _line(
    name: str, values: Sequence[float | None], in_words: Callable[[float], str]
) -> Iterator[Line]:
    """The line through the values that are known, if there are two or more."""
    known = [(run, value) for run, value in enumerate(values) if value is not None]
    if len(known) > 1:
        points = (
            f"{100 * run / (len(values) - 1):.1f},{100 * (1 - max(value, 0)):.1f}"
            for run, value in known
        )
        yield Line(name, " ".join(points), in_words(known[0][1]), in_words(known[-1][1]))
