"""A page for each worker, with their confusions and mistakes and nothing about their colleagues."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aggregation_hub import RunResult
from aggregation_hub_adapters.report.cases import Presenter
from aggregation_hub_adapters.report.excerpts import Row, rows_of
from aggregation_hub_adapters.report.pictures import Gallery, Pictures
from aggregation_hub_adapters.report.templating import template

FOLDER = "workers"

_MAX_QUESTIONS = 5
"""A page shows those on which the worker is least reliable."""
_MISTAKES = 5
_TEXT_LIMIT = 800
_ROOM_FOR_PICTURES = 1_500_000
_COLUMNS = ["worker", "question", "answers", "reliability", "reliability_low", "reliability_high"]


class Part(NamedTuple):
    """One question on a worker's page: their row of the workers table, and their code."""

    row: Row
    presenter: Presenter
    worker: int


def workers_with_pages(result: RunResult, limit: int) -> list[str]:
    """Everyone if there are no more than `limit`, and else those with the most wrong answers."""
    table = result.workers
    wrong = (table["answers"] * (1 - table["reliability"])).round(6).to_numpy()
    # Each worker has at most a row for each question, so these rows hold enough workers.
    rows = np.argsort(-wrong, kind="stable")[: limit * len(result.questions)]
    return sorted(table["worker"].iloc[rows].drop_duplicates().iloc[:limit])


def page_name(worker: str) -> str:
    """A file name that any system takes, and that differs for ids that differ only in case.

    >>> page_name("Ana@example.com")
    'Ana-example-com-f27c9c6d.html'
    """
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", worker))[:40] or "worker"
    return f"{readable}-{hashlib.sha256(worker.encode(errors='replace')).hexdigest()[:8]}.html"


def render_workers(
    result: RunResult,
    presenters: Mapping[str, Presenter],
    pictures: Pictures,
    workers: Sequence[str],
) -> Iterator[tuple[str, str]]:
    """Each page's file name and content."""
    table = result.workers[_COLUMNS]
    # Within a question, the table has the workers in the order of their codes.
    table = table.assign(code=table.groupby("question").cumcount())
    parts: dict[str, list[Part]] = {worker: [] for worker in workers}
    chosen = table[table["worker"].isin(workers)].sort_values("reliability", kind="stable")
    for row in rows_of(chosen):
        parts[row["worker"]].append(Part(row, presenters[row["question"]], row["code"]))
    page = template("worker.html")
    for worker, own in parts.items():
        html = page.render(
            worker=worker,
            parts=own[:_MAX_QUESTIONS],
            question_count=len(own),
            names_question=len(presenters) > 1,
            gallery=Gallery(pictures, _ROOM_FOR_PICTURES),
            mistake_count=_MISTAKES,
            text_limit=_TEXT_LIMIT,
        )
        yield page_name(worker), html
