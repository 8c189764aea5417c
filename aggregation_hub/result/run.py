"""The outcome of a whole run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from importlib.metadata import version
from typing import Any

import pandas as pd

from aggregation_hub.model import Dataset
from aggregation_hub.result.question import QuestionResult
from aggregation_hub.result.summary import Delivery, summarize

RECORD_VERSION = 1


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
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Every table by name: `consensus`, `workers`, and others such as `groups` or `ranking`."""
        parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        for name, question in self.questions.items():
            for title, table in question._other_tables().items():
                parts[title][name] = table
        others = {title: _stack(tables) for title, tables in parts.items()}
        return {"consensus": self.consensus, "workers": self.workers, **others}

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
    """One table from each question's, with `question` as its second column."""
    named = [table.assign(question=question) for question, table in tables.items()]
    stacked = pd.concat(named, ignore_index=True)
    stacked.insert(min(1, stacked.shape[1] - 1), "question", stacked.pop("question"))
    return stacked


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
