"""What the history keeps of a run's quality."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from aggregation_hub.model.review import DONE
from aggregation_hub.result import RunResult
from aggregation_hub.result.requirements import measures_of
from aggregation_hub.wording import counted, quoted

_MOST_WORKERS = 1000
"""Of each question, the busiest this many. The others give too few answers to show a trend."""


class WorkerFigure(NamedTuple):
    """One worker's reliability on one question, over all their answers up to some run."""

    question: str
    worker: str
    reliability: float
    answers: int


def headline_figures(result: RunResult) -> dict[str, Any] | None:
    """The progress, the verdict, and each question's agreement and accuracy. None on a cluster."""
    record = result.record
    if "verdict" not in record:
        return None
    return {
        "progress": record["progress"],
        "grade": record["verdict"]["grade"],
        "met": record["verdict"]["met"],
        "questions": {name: measures_of(q["quality"]) for name, q in record["questions"].items()},
    }


def worker_figures(result: RunResult) -> list[WorkerFigure]:
    workers = result.workers.sort_values("answers", ascending=False, kind="stable")
    busiest = workers.groupby("question").head(_MOST_WORKERS)
    return list(map(WorkerFigure._make, busiest[list(WorkerFigure._fields)].to_numpy().tolist()))


def describe_figures(figures: Mapping[str, Any]) -> Iterator[str]:
    """A line on the progress, and one on each question that has any figure."""
    progress = figures["progress"]
    done, total = sum(progress[status] for status in DONE), sum(progress.values())
    unmet = "" if figures["met"] else " A requirement is not met."
    yield f"Done: {done:,} of {counted(total, 'label')}.{unmet}"
    for name, measures in figures["questions"].items():
        known = [] if measures["alpha"] is None else [f"agreement {measures['alpha']:.2f}"]
        known += [] if measures["accuracy"] is None else [f"accuracy {measures['accuracy']:.0%}"]
        if known:
            yield f"Question {quoted(name)}: {', '.join(known)}."
