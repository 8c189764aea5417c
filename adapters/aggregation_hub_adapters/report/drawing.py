"""Lays out the figures of an item's answers, all to one scale, for the templates to show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from aggregation_hub.provisional import Dot, Entry, Figure, Highlight, Outline, Period, Words
from aggregation_hub_adapters.report.passages import Piece, pieces, windows
from aggregation_hub_adapters.report.pictures import Picture

CANVAS_WIDTH = 360
"""In the units of the drawing, which are about a pixel each on the page."""
MAX_FIGURES = 150
"""Of one answer. More could not be told apart, and would only make the page heavy."""
_MAX_RING_POINTS = 60
_MARGIN = 1.05
"""Without a picture or a frame, the canvas reaches this far beyond the furthest point."""

F = TypeVar("F")


class Shape(NamedTuple):
    """An outline or a dot, as an SVG path, with the place for its caption."""

    path: str
    x: float
    y: float
    figure: Outline | Dot

    @property
    def is_dot(self) -> bool:
        return isinstance(self.figure, Dot)


class Bar(NamedTuple):
    """A period, placed in percentages of the timeline, in a lane where it covers no other."""

    left: float
    width: float
    lane: int
    figure: Period


class Drawing(NamedTuple):
    """One answer, laid out. Its kind fills one of the lists as a rule."""

    passage: list[Piece]
    lacks: list[tuple[str, Highlight]]
    """The reference's highlights that this answer does not have, each with its text."""
    shapes: list[Shape]
    bars: list[Bar]
    words: list[Words]
    entries: list[Entry]
    left_out: int

    @property
    def notes(self) -> list[str]:
        """What was said about each shape or bar, for which its caption may have no room."""
        figures: list[Outline | Dot | Period] = [shape.figure for shape in self.shapes]
        figures += [bar.figure for bar in self.bars]
        return [f"{figure.label} · {figure.note}" for figure in figures if figure.note]


@dataclass(frozen=True)
class Stage:
    """The text, the picture or the timeline that all the answers to one item are drawn on."""

    answers: Sequence[Sequence[Figure]]
    """The figures of each answer. The first is the reference."""
    text: str
    picture: Picture | None
    text_limit: int

    def drawing(self, figures: Sequence[Figure]) -> Drawing:
        highlights, others = _only(Highlight, figures), figures[:MAX_FIGURES]
        own = set(highlights)
        lacks = [each for each in self.reference_highlights if each not in own]
        return Drawing(
            passage=list(pieces(self.text, highlights, self._windows)) if self.has_text else [],
            lacks=[(self.text[each.start : each.end], each) for each in lacks if self.has_text],
            shapes=[self._shape(each) for each in others if isinstance(each, Outline | Dot)],
            bars=self._bars(_only(Period, others)),
            words=_only(Words, others),
            entries=_only(Entry, others),
            left_out=0 if highlights else len(figures) - len(others),
        )

    @cached_property
    def reference_highlights(self) -> list[Highlight]:
        return _only(Highlight, self.answers[0])

    @cached_property
    def has_text(self) -> bool:
        """Whether the answers are highlights, and the text is long enough to be theirs."""
        ends = [each.end for each in self._all(Highlight)]
        return bool(ends and self.text) and max(ends) <= len(self.text)

    @cached_property
    def has_canvas(self) -> bool:
        return bool(self._on_canvas)

    @cached_property
    def canvas_size(self) -> tuple[float, float]:
        width, height = self._size
        return CANVAS_WIDTH, round(CANVAS_WIDTH * height / width, 1)

    @cached_property
    def timeline(self) -> tuple[float, float] | None:
        """The first start and the last end of all the answers' periods."""
        if not (periods := self._all(Period)):
            return None
        return min(each.start for each in periods), max(each.end for each in periods)

    @cached_property
    def _windows(self) -> list[range]:
        each_answer = [set(_only(Highlight, figures)) for figures in self.answers]
        disputed = set.union(*each_answer) - set.intersection(*each_answer)
        return windows(len(self.text), list(disputed), self.text_limit)

    @cached_property
    def _on_canvas(self) -> list[Outline | Dot]:
        return [*self._all(Outline), *self._all(Dot)]

    @cached_property
    def _size(self) -> tuple[float, ...]:
        """The canvas's width and height in pixels, as far as anything tells."""
        if self.picture:
            return self.picture.width, self.picture.height
        if frames := [figure.frame for figure in self._on_canvas if figure.frame]:
            return frames[0]
        points = [point for figure in self._on_canvas for ring in _rings(figure) for point in ring]
        return tuple(_MARGIN * max([1, *(point[axis] for point in points)]) for axis in (0, 1))

    def _shape(self, figure: Outline | Dot) -> Shape:
        width, height = figure.frame or self._size
        across, down = CANVAS_WIDTH / width, self.canvas_size[1] / height
        rings = [
            [(round(x * across, 1), round(y * down, 1)) for x, y in _thinned(ring)]
            for ring in _rings(figure)
            if ring
        ]
        path = "".join(f"M{' '.join(f'{x:g},{y:g}' for x, y in ring)}Z" for ring in rings)
        top, left = min(((y, x) for ring in rings for x, y in ring), default=(0, 0))
        return Shape(path, left, top, figure)

    def _bars(self, periods: Sequence[Period]) -> list[Bar]:
        first, last = self.timeline or (0, 0)
        scale = 100 / ((last - first) or 1)
        bars: list[Bar] = []
        for period in sorted(periods):
            taken = {bar.lane for bar in bars if bar.figure.end > period.start}
            lane = min(set(range(len(taken) + 1)) - taken)
            left, width = (period.start - first) * scale, (period.end - period.start) * scale
            bars.append(Bar(round(left, 2), round(width, 2), lane, period))
        return bars

    def _all(self, figure_type: type[F]) -> list[F]:
        return [each for figures in self.answers for each in _only(figure_type, figures)]


def _only(figure_type: type[F], figures: Sequence[Figure]) -> list[F]:
    return [figure for figure in figures if isinstance(figure, figure_type)]


def _rings(figure: Outline | Dot) -> Sequence[Sequence[tuple[float, float]]]:
    return figure.rings if isinstance(figure, Outline) else [[(figure.x, figure.y)]]


def _thinned(ring: Sequence[tuple[float, float]]) -> Sequence[tuple[float, float]]:
    return ring[:: math.ceil(len(ring) / _MAX_RING_POINTS) or 1]
