"""What the report shows of one question: the top of each of the run's tables."""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub import FloatArray, IntArray, Regions, RunResult, Values
from aggregation_hub_adapters.report.cases import Case, Presenter
from aggregation_hub_adapters.report.excerpts import Excerpts, Row, rows_of
from aggregation_hub_adapters.report.models import Models
from aggregation_hub_adapters.report.pictures import Gallery
from aggregation_hub_adapters.report.templating import template, within

_MEASURES = {
    "alpha": "Krippendorff's alpha",
    "alpha_ordinal": "Alpha, ordinal",
    "alpha_interval": "Alpha, interval",
    "alpha_nominal": "Alpha, exact matches",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
}
_BINS = 10
_CHART_ROWS = 8
_NEXT_ROWS = 7


class Room(NamedTuple):
    """How much a section may show."""

    workers: int
    items: int
    mistakes: int
    """For each worker."""
    text: int
    """The characters of an item's text."""
    length: int
    """The characters of HTML for all its items."""


@dataclass(frozen=True)
class Section:
    """One question's part of the page. Lists are cut short, so it does not grow with the data."""

    excerpts: Excerpts
    presenter: Presenter
    gallery: Gallery
    room: Room

    @property
    def name(self) -> str:
        return self.presenter.question.name

    @property
    def verdict(self) -> Row:
        verdict: Row = self.result.record["verdict"]["questions"][self.name]
        return verdict

    @property
    def result(self) -> RunResult:
        return self.excerpts.result

    @property
    def record(self) -> Row:
        record: Row = self.result.record["questions"][self.name]
        return record

    @property
    def quality(self) -> Row:
        quality: Row = self.record["quality"]
        return quality

    @property
    def values(self) -> Values[Any]:
        """The answers, which tell the template what their kind is like."""
        return self.presenter.values

    @property
    def has_regions(self) -> bool:
        return isinstance(self.values, Regions)

    @property
    def alpha(self) -> float:
        """Krippendorff's alpha, or infinity where there is none, so that it sorts last."""
        return float((self.quality["agreement"].get("alpha") or {"value": np.inf})["value"])

    @property
    def measures(self) -> list[Row]:
        found = self.quality["agreement"]
        return [{"name": name, **found[key]} for key, name in _MEASURES.items() if found.get(key)]

    @cached_property
    def weakest_labels(self) -> list[Row]:
        rows = rows_of(self._table("agreement"))
        known = [row for row in rows if row["measure"] == "alpha" and row["high"] is not None]
        # By the upper end, or labels that are merely rare would fill the chart.
        weakest = sorted((row for row in known if row["label"]), key=itemgetter("high"))
        return sorted(weakest[:_CHART_ROWS], key=itemgetter("value"))

    @property
    def confidence(self) -> list[int]:
        return _histogram(self.result.questions[self.name].consensus.confidence)

    @property
    def reliability(self) -> list[int]:
        return _histogram(self.result.questions[self.name].reliability)

    @cached_property
    def confusions(self) -> list[Row]:
        return [
            {**row, **{key: self.presenter.name(row[key]) for key in ("consensus", "label")}}
            for row in rows_of(self._table("confusions", _CHART_ROWS))
        ]

    @cached_property
    def flags(self) -> dict[str, str]:
        """The flagged workers' flags, from the busiest worker down."""
        table, harm = self._workers
        flagged = np.argsort(-harm, kind="stable")[: np.count_nonzero(harm)]
        names, flags = (table[column].array[flagged].tolist() for column in ("worker", "flags"))
        return dict(zip(names, flags, strict=True))

    @cached_property
    def workers(self) -> list[Row]:
        """The busiest flagged workers, then those who are surely the least reliable."""
        table, harm = self._workers
        codes = np.lexsort((table["reliability_high"], -harm))[: self.room.workers]
        shown = rows_of(table.iloc[codes].assign(code=codes))
        return sorted(shown, key=lambda row: (0, 0) if row["flags"] else (1, row["reliability"]))

    @cached_property
    def models(self) -> Models:
        return Models(self.excerpts, self.name)

    @cached_property
    def queue(self) -> list[str]:
        """The top of the review queue, as HTML for each item."""
        rows = rows_of(self._table("review", self.room.items)[["item", "reason", "confidence"]])
        codes, page = self.presenter.fetch([row["item"] for row in rows]), template("item.html")
        items = (
            page.render(
                row=row,
                case=self.presenter.disputed(codes[row["item"]], self.gallery, self.room.text),
                presenter=self.presenter,
                text_limit=self.room.text,
            )
            for row in rows
        )
        return list(within(self.room.length, items))

    @cached_property
    def label_next(self) -> list[Row]:
        """Of the items that need an answer, those that gain most from one."""
        if not self.quality["progress"]["needs_answer"]:
            return []
        statuses, table = self.presenter.question.statuses, self._table("label_next")
        needs_answer = table["item"].isin(statuses.index[statuses == "needs_answer"])
        return rows_of(table[needs_answer].iloc[:_NEXT_ROWS])

    def mistakes(self, worker: Row) -> list[Case]:
        """The clearest mistakes of one of `workers`."""
        limit = self.room.mistakes
        return list(self.presenter.mistakes(worker["code"], limit, self.gallery, self.room.text))

    @cached_property
    def _workers(self) -> tuple[pd.DataFrame, IntArray]:
        """The workers in the order of their codes, and how many answers each gave while flagged."""
        table = self._table("workers")
        return table, np.where(table["status"] == "flagged", table["answers"], 0)

    def _table(self, title: str, limit: int | None = None) -> pd.DataFrame:
        return self.excerpts.of(title, self.name, limit)


def _histogram(shares: FloatArray) -> list[int]:
    bins = np.minimum((shares * _BINS + 1e-9).astype(int), _BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=_BINS).tolist()
    return counts
