"""What the report shows of one question: the top of each of the run's tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub import FloatArray, IntArray, Regions, RunResult, Values
from aggregation_hub_adapters.report.excerpts import Excerpts, Row, rows_of
from aggregation_hub_adapters.report.showing import item_fields, show_label, task_links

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


@dataclass(frozen=True)
class Section:
    """One question's part of the page. Lists are cut short, so it does not grow with the data."""

    excerpts: Excerpts
    name: str
    table_rows: int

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
        values: Values[Any] = self.result.questions[self.name].annotations.values
        return values

    @property
    def has_regions(self) -> bool:
        return isinstance(self.values, Regions)

    @property
    def alpha(self) -> float:
        """Krippendorff's alpha, or infinity where there is none, so that it sorts last."""
        return float((self.quality["agreement"].get("alpha") or {"value": np.inf})["value"])

    @property
    def unsettled(self) -> int:
        return int(self.record["counts"]["items"] - self.quality["settled"])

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
        return rows_of(self._table("confusions", _CHART_ROWS))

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
        order = np.lexsort((table["reliability_high"], -harm))
        shown = rows_of(table.iloc[order[: self.table_rows]])
        return sorted(shown, key=lambda row: (0, 0) if row["flags"] else (1, row["reliability"]))

    @cached_property
    def models(self) -> list[Row]:
        if "models" not in self.result.tables:
            return []
        return rows_of(
            self._table("models").dropna(subset="agreement").nlargest(_CHART_ROWS, "agreement")
        )

    @cached_property
    def review(self) -> list[Row]:
        rows = self._with_fields(rows_of(self._table("review", self.table_rows)))
        return list(self._with_answers(rows))

    @cached_property
    def label_next(self) -> list[Row]:
        rows = rows_of(self._table("label_next", _NEXT_ROWS))
        return self._with_fields([row for row in rows if not row["settled"]])

    @cached_property
    def _workers(self) -> tuple[pd.DataFrame, IntArray]:
        """The workers, and how many answers each gave while flagged."""
        table = self._table("workers")
        return table, np.where(table["status"] == "flagged", table["answers"], 0)

    def _table(self, title: str, limit: int | None = None) -> pd.DataFrame:
        return self.excerpts.of(title, self.name, limit)

    def _with_fields(self, rows: list[Row]) -> list[Row]:
        """Adds each item's own data and its link."""
        dataset, items = self.result.dataset, [row["item"] for row in rows]
        fields, links = item_fields(dataset, items), task_links(dataset, items)
        return [
            {**row, "fields": fields[row["item"]], "url": links.get(row["item"])} for row in rows
        ]

    def _with_answers(self, rows: list[Row]) -> Iterator[Row]:
        """Adds each item's label and answers in readable form."""
        question = self.result.questions[self.name]
        annotations, values = question.annotations, question.annotations.values
        codes = np.flatnonzero(annotations.item_ids.isin([row["item"] for row in rows]))
        code_of = dict(zip(annotations.item_ids[codes], codes.tolist(), strict=True))
        for row in rows:
            code, fields = code_of[row["item"]], row["fields"]
            texts, answers = list(fields.values()), slice(*annotations.offsets[code : code + 2])
            sides = {}
            if pairs := annotations.pairs:
                left, right = pairs.member_ids[[pairs.left[code], pairs.right[code]]]
                sides = {"left": left, "right": right}
            votes: Counter[str] = Counter()
            for label, count in Counter(values.codes[answers].tolist()).items():
                votes[show_label(values, values.labels[label], texts)] += count
            yield {
                **row,
                "fields": fields or sides,
                "label": show_label(values, question.consensus.values[code], texts),
                "votes": sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])),
            }


def _histogram(shares: FloatArray) -> list[int]:
    bins = np.minimum((shares * _BINS + 1e-9).astype(int), _BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=_BINS).tolist()
    return counts
