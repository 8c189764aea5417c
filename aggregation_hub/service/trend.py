"""How a project's figures, and its workers, have moved over the runs in its history."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from aggregation_hub.plugins.context import Context
from aggregation_hub.result import RunResult
from aggregation_hub.service.figures import WorkerFigure, headline_figures, worker_figures
from aggregation_hub.service.history import History
from aggregation_hub.wording import counted, quoted

_MIN_ANSWERS = 20
"""On each side of a comparison. With fewer, there is not enough to tell."""
_STANDARD_ERRORS = 2.6
"""A steady worker seems to move this far once in a hundred comparisons."""
_MIN_CHANGE = 0.05
"""A smaller change may be real in a large project, but is nothing to act on."""


class Point(NamedTuple):
    """One run's `headline_figures`."""

    started: datetime
    figures: Mapping[str, Any]


class Mover(NamedTuple):
    """A worker whose latest answers are clearly better, or worse, than their earlier ones."""

    question: str
    worker: str
    before: float
    lately: float
    answers: int
    """How many answers `lately` is about."""

    def __str__(self) -> str:
        way = "better" if self.lately > self.before else "worse"
        return (
            f"{quoted(self.worker)} is getting {way} at {quoted(self.question)}: from a "
            f"reliability of {self.before:.0%} to {self.lately:.0%} on their latest "
            f"{counted(self.answers, 'answer')}."
        )


@dataclass(frozen=True)
class Trend:
    """The runs that have figures, oldest first, and the workers who moved, worst first."""

    points: Sequence[Point]
    movers: Sequence[Mover]

    @classmethod
    def of(cls, history: History, latest: RunResult | None = None) -> Self:
        """The trend of a history, and of a run that is not in it yet."""
        points = [Point(*each) for each in history.figures()]
        workers = history.worker_figures()
        if latest is not None and (figures := headline_figures(latest)):
            points.append(Point(datetime.now(UTC), figures))
            workers += worker_figures(latest)
        return cls(points, sorted(_movers(workers), key=lambda each: each.lately - each.before))


def trend_of(result: RunResult, context: Context) -> Trend | None:
    """For a sink: the trend up to this run, or None if its spec has no earlier figures."""
    if context.state_folder is None:
        return None
    trend = Trend.of(History.in_folder(context.state_folder), result)
    return trend if len(trend.points) > 1 else None


def _movers(figures: Iterable[WorkerFigure]) -> Iterator[Mover]:
    """`figures` is in the order of the runs."""
    by_worker: dict[tuple[str, str], list[WorkerFigure]] = {}
    for figure in figures:
        by_worker.setdefault((figure.question, figure.worker), []).append(figure)
    for *earlier, now in by_worker.values():
        usable = [e for e in earlier if _MIN_ANSWERS <= e.answers <= now.answers - _MIN_ANSWERS]
        # Two halves of equal size give the sharpest comparison.
        halfway = min(usable, key=lambda each: abs(each.answers - now.answers / 2), default=None)
        if halfway and (mover := _compare(halfway, now)):
            yield mover


def _compare(then: WorkerFigure, now: WorkerFigure) -> Mover | None:
    """Reliability is a mean over all of a worker's answers, so two of them give the later ones'."""
    added = now.answers - then.answers
    lately = (now.reliability * now.answers - then.reliability * then.answers) / added
    lately = min(max(lately, 0.0), 1.0)
    variance = now.reliability * (1 - now.reliability) * (1 / then.answers + 1 / added)
    if abs(lately - then.reliability) < max(_STANDARD_ERRORS * math.sqrt(variance), _MIN_CHANGE):
        return None
    return Mover(now.question, now.worker, then.reliability, lately, added)
