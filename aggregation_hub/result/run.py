"""The outcome of a whole run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from importlib.metadata import version
from typing import Any

import pandas as pd

from aggregation_hub.model import Dataset
from aggregation_hub.quality import models_table
from aggregation_hub.quality.doubt import highest_first
from aggregation_hub.result.question import QuestionResult
from aggregation_hub.result.summary import Delivery, summarize

RECORD_VERSION = 1

_KEY = ("item", "question")
_IDS = ("item", "worker", "model")


@dataclass(frozen=True, eq=False, repr=False)
class RunResult:
    """What a run found. `print` it for the summary."""

    name: str
    dataset: Dataset
    questions: Mapping[str, QuestionResult]
    warnings: list[str] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    """What each sink changed, or in a dry run would change. The host adds to it as sinks end."""
    dry_run: bool = False

    @cached_property
    def consensus(self) -> pd.DataFrame:
        """A row per item and question, with the item's own data in the last columns."""
        table = _stack({name: q._consensus_table() for name, q in self.questions.items()})
        return _beside(table, "item", self.dataset.items)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """A row per worker and question."""
        table = _stack({name: q._workers_table() for name, q in self.questions.items()})
        return _beside(table, "worker", self.dataset.workers)

    @cached_property
    def review(self) -> pd.DataFrame:
        """The items most worth a second look, most useful first, with their own data."""
        table = _stack({name: q._review_table() for name, q in self.questions.items()})
        return _beside(self._highest_first(table, "doubt"), "item", self.dataset.items)

    @property
    def groups(self) -> pd.DataFrame:
        """For similarity questions, each thing's group. Empty if there are none."""
        return self._method_tables.get("groups", pd.DataFrame(columns=[*_KEY, "group"]))

    @property
    def ranking(self) -> pd.DataFrame:
        """For preference questions, each thing's score. Empty if there are none."""
        return self._method_tables.get("ranking", pd.DataFrame(columns=[*_KEY, "score"]))

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Every table by name: those above, and others such as `agreement` or `label_next`."""
        assessments = {name: question._assessment for name, question in self.questions.items()}
        label_next = _stack({name: each.label_next for name, each in assessments.items()})
        return {
            "consensus": self.consensus,
            "workers": self.workers,
            **self._method_tables,
            "review": self.review,
            "label_next": self._highest_first(label_next, "gain", last="settled"),
            **_stack_each({name: each.tables() for name, each in assessments.items()}),
            **({"models": _stack(self._models)} if self._models else {}),
        }

    @cached_property
    def _method_tables(self) -> dict[str, pd.DataFrame]:
        return _stack_each({name: q._method_tables for name, q in self.questions.items()})

    @cached_property
    def _models(self) -> dict[str, pd.DataFrame]:
        return {
            question.name: models_table(question.annotations, question.consensus, predictions)
            for predictions in self.dataset.predictions
            if len(predictions) and (question := self.questions.get(predictions.question))
        }

    def _highest_first(self, table: pd.DataFrame, score: str, last: str = "") -> pd.DataFrame:
        """Merges the questions' rows, which are in this order within each question."""
        if len(self.questions) == 1:
            return table
        scores = (table[score] + ~table[last]) / 2 if last else table[score]
        return table.iloc[highest_first(scores.to_numpy())].reset_index(drop=True)

    @cached_property
    def record(self) -> Mapping[str, Any]:
        """The content of `run.json`."""
        kept = [question.annotations for question in self.questions.values()]
        dropped = Counter(self.dataset.dropped)
        for annotations in kept:
            dropped.update(annotations.dropped)
        return {
            "version": RECORD_VERSION,
            "release": version("aggregation-hub"),
            "name": self.name,
            "source": self.dataset.description,
            "counts": {
                "items": _distinct(annotations.item_ids for annotations in kept),
                "workers": _distinct(annotations.worker_ids for annotations in kept),
                "answers": sum(map(len, kept)),
            },
            "dropped": dict(+dropped),
            "questions": {name: question._record() for name, question in self.questions.items()},
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        return summarize(self.record, self.deliveries, dry_run=self.dry_run)

    def __repr__(self) -> str:
        return f"<RunResult of {self.name}: {', '.join(self.questions)}>"


def _stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each question's, with the column `question` after any id."""
    parts = list(tables.values())
    # An empty table's columns have no type, and would cost the others theirs.
    stacked = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    if "question" in stacked:
        del stacked["question"]
    has_id = any(name in _IDS for name in stacked.columns[:1]) and "other" not in stacked
    questions = pd.Index(list(tables), dtype="str").repeat([len(part) for part in parts])
    stacked.insert(int(has_id), "question", questions)
    return stacked


def _stack_each(tables: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """From each question's tables by title, one table per title."""
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for question, titled in tables.items():
        for title, table in titled.items():
            parts[title][question] = table
    return {title: _stack(part) for title, part in parts.items()}


def _beside(table: pd.DataFrame, key: str, data: pd.DataFrame) -> pd.DataFrame:
    """Adds a source's columns, under another name where one is taken."""
    names: dict[Any, str] = {}
    for column in data:
        name = str(column)
        while name in table or (name != column and name in data):
            name = f"data_{name}"
        names[column] = name
    return table.join(data.rename(columns=names), on=key) if names else table


def _distinct(ids: Iterable["pd.Index[str]"]) -> int:
    return len(reduce(lambda one, other: one.union(other, sort=False), ids))
