"""What the report shows of one question: the top of each of the run's tables."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from aggregation_hub import FloatArray, RunResult
from aggregation_hub_adapters.report.showing import item_fields, show_label, task_links

Row: TypeAlias = Mapping[Any, Any]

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
_TABLE_ROWS = 15


@dataclass(frozen=True)
class Section:
    """Every list is cut to a fixed length, so the page's size does not grow with the answers."""

    result: RunResult
    name: str

    @property
    def record(self) -> Row:
        record: Row = self.result.record["questions"][self.name]
        return record

    @property
    def quality(self) -> Row:
        quality: Row = self.record["quality"]
        return quality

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
        table = self._table("agreement").dropna(subset="value")
        table = table[(table["measure"] == "alpha") & (table["label"] != "")]
        # By the upper end, or labels that are merely rare would fill the chart.
        return _rows(
            table.sort_values("high", kind="stable").head(_CHART_ROWS).sort_values("value")
        )

    @property
    def confidence(self) -> list[int]:
        return _histogram(self.result.questions[self.name].consensus.confidence)

    @property
    def reliability(self) -> list[int]:
        return _histogram(self.result.questions[self.name].reliability)

    @cached_property
    def confusions(self) -> list[Row]:
        return _rows(self._table("confusions", _CHART_ROWS))

    @cached_property
    def flags(self) -> dict[str, str]:
        """The flagged workers' flags, from the busiest worker down."""
        table = self._table("workers")
        table = table[table["status"] == "flagged"].sort_values("answers", ascending=False)
        return dict(zip(table["worker"], table["flags"], strict=True))

    @cached_property
    def workers(self) -> list[Row]:
        """The busiest flagged workers, then those who are surely the least reliable."""
        table = self._table("workers")
        harm = (table["answers"] * (table["status"] == "flagged")).to_numpy()
        shown = _rows(table.iloc[np.lexsort((table["reliability_high"], -harm))[:_TABLE_ROWS]])
        return sorted(shown, key=lambda row: (0, 0) if row["flags"] else (1, row["reliability"]))

    @cached_property
    def models(self) -> list[Row]:
        if "models" not in self.result.tables:
            return []
        return _rows(
            self._table("models").dropna(subset="agreement").nlargest(_CHART_ROWS, "agreement")
        )

    @cached_property
    def review(self) -> list[Row]:
        return self._with_items(self._table("review", _TABLE_ROWS))

    @cached_property
    def label_next(self) -> list[Row]:
        table = self._table("label_next", _TABLE_ROWS)
        items = table["item"][~table["settled"]].tolist()
        links = task_links(self.result.dataset, items)
        return [{"item": item, "url": links.get(item)} for item in items]

    def _table(self, title: str, rows: int | None = None) -> pd.DataFrame:
        table = self.result.tables[title]
        return table.iloc[np.flatnonzero(table["question"] == self.name)[:rows]]

    def _with_items(self, table: pd.DataFrame) -> list[Row]:
        """Adds each item's own data, its link, and its label and answers in readable form."""
        dataset, question = self.result.dataset, self.result.questions[self.name]
        annotations, items = question.annotations, table["item"].tolist()
        fields, links = item_fields(dataset, items), task_links(dataset, items)
        codes = np.flatnonzero(annotations.item_ids.isin(items))
        code_of = dict(zip(annotations.item_ids[codes], codes.tolist(), strict=True))
        rows: list[Row] = []
        for row in _rows(table):
            code, own = code_of[row["item"]], fields[row["item"]]
            values, texts = annotations.values, list(own.values())
            answers = values.take(slice(*annotations.offsets[code : code + 2]))
            votes = Counter(show_label(values, label, texts) for label in answers)
            if pairs := annotations.pairs:
                left, right = pairs.member_ids[[pairs.left[code], pairs.right[code]]]
                own = own or {"left": left, "right": right}
            shown = {
                "label": show_label(values, question.consensus.values[code], texts),
                "votes": sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])),
            }
            rows.append({**row, **shown, "fields": own, "url": links.get(row["item"])})
        return rows


def _rows(table: pd.DataFrame) -> list[Row]:
    """The rows, with None for an unknown number."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))


def _histogram(shares: FloatArray) -> list[int]:
    bins = np.minimum((shares * _BINS + 1e-9).astype(int), _BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=_BINS).tolist()
    return counts
