"""The outcome of a whole run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.model import Dataset
from aggregation_hub.model.annotations import count_distinct
from aggregation_hub.model.review import ITEM_STATUSES, ReviewPolicy
from aggregation_hub.quality import ModelAssessment, highest_first
from aggregation_hub.result.notebook import as_html
from aggregation_hub.result.own_types import OwnTypes
from aggregation_hub.result.probabilities import MAX_CLASSES
from aggregation_hub.result.question import QuestionResult
from aggregation_hub.result.requirements import check_requirements
from aggregation_hub.result.summary import Delivery, summarize
from aggregation_hub.result.tables import stack, stack_each, with_data, with_new_column
from aggregation_hub.result.verdict import verdict_of_run

VERSION = 1
"""Of the format of `run.json`."""

_KEY = ("item", "question")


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
    _on_cluster: bool = False
    _required: Mapping[str, float] = field(default_factory=dict)
    _own_types: OwnTypes = field(default_factory=OwnTypes)

    @cached_property
    def consensus(self) -> pd.DataFrame:
        """A row per item and question, with the item's own data in the last columns."""
        table = stack({name: q._consensus_table() for name, q in self.questions.items()})
        statuses = pd.concat([q.statuses for q in self.questions.values()], ignore_index=True)
        return self._with_item_data(table, "item_status", statuses)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """A row per worker and question."""
        table = stack({name: q._workers_table for name, q in self.questions.items()})
        return self._own_types.restore(with_data(table, "worker", self.dataset.workers))

    @cached_property
    def review(self) -> pd.DataFrame:
        """The items that need a reviewer, most doubtful first, with their own data."""
        table = stack({name: q._review_table() for name, q in self.questions.items()})
        table = self._highest_first(table, "doubt")
        if any(question._review.checks_models for question in self.questions.values()):
            # Nothing can settle until the models are checked on the sample, so it comes first.
            table = table.sort_values("reason", key=lambda why: why != "audit", kind="stable")
        return self._with_item_data(table.reset_index(drop=True), "decision", "")

    def _with_item_data(self, table: pd.DataFrame, name: str, cells: Any) -> pd.DataFrame:
        """The table with one more column, and then the items' own data."""
        data = self.dataset.items
        table = with_new_column(with_data(table, "item", data), name, cells, before=data.shape[1])
        return self._own_types.restore(table)

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Soft labels: a row per item and a column per class.

        With several questions, the columns have two levels, the question and the class.
        """
        tables = {
            name: self._own_types.restore_axes(question.probabilities)
            for name, question in self.questions.items()
            if question.probabilities is not None
        }
        if not tables:
            raise InputError(
                f"only labels that are classes have probabilities, for up to {MAX_CLASSES:,} "
                "classes. Use the column `confidence` of the consensus."
            )
        return tables.popitem()[1] if len(self.questions) == 1 else pd.concat(tables, axis=1)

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
        assessments = {name: q._assessment for name, q in self.questions.items()}
        label_next = stack({name: each.label_next for name, each in assessments.items()})
        tables = {
            "consensus": self.consensus,
            "workers": self.workers,
            **self._method_tables,
            "review": self.review,
            "label_next": self._highest_first(label_next, "gain", last="settled"),
            **stack_each({name: each.tables() for name, each in assessments.items()}),
            **stack_each({name: each.tables() for name, each in self._models.items()}),
        }
        if len(self.dataset.comments):
            tables["comments"] = self.dataset.comments
        return {name: self._own_types.restore(table) for name, table in tables.items()}

    @cached_property
    def _method_tables(self) -> dict[str, pd.DataFrame]:
        tables = stack_each({name: q._method_tables for name, q in self.questions.items()})
        return {name: self._own_types.restore(table) for name, table in tables.items()}

    @cached_property
    def _models(self) -> dict[str, ModelAssessment]:
        """For each question that has models, how they compare with the people."""
        return {
            name: models
            for name, question in self.questions.items()
            if (
                models := ModelAssessment.of(
                    question._assessment.evidence, self.dataset.predictions
                )
            )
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
        questions = {name: question._record for name, question in self.questions.items()}
        for name, models in self._models.items():
            notes = [*questions[name]["notes"], *models.findings()]
            questions[name] = questions[name] | {"notes": notes}
        dropped = sum((Counter(each.dropped) for each in kept), Counter(self.dataset.dropped))
        return {
            "version": VERSION,
            "release": version("aggregation-hub"),
            "name": self.name,
            "source": self.dataset.description,
            "counts": {
                "items": count_distinct([each.item_ids for each in kept]),
                "workers": count_distinct([each.worker_ids for each in kept]),
                "answers": sum(each["counts"]["answers"] for each in questions.values()),
            },
            "dropped": dict(dropped),
            "questions": questions,
            "warnings": self.warnings,
            **({"executor": "dask"} if self._on_cluster else {}),
            **_headlines(questions, self._required),
        }

    def __str__(self) -> str:
        return summarize(self.record, self.deliveries, dry_run=self.dry_run)

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        return as_html(str(self), self.consensus)

    def __repr__(self) -> str:
        return f"<RunResult of {self.name}: {', '.join(self.questions)}>"


def _headlines(questions: Mapping[str, Any], required: Mapping[str, float]) -> dict[str, Any]:
    """How many labels have each status, and how good they are, over all questions."""
    counts = [question["quality"]["progress"] for question in questions.values()]
    progress = {status: sum(each[status] for each in counts) for status in ITEM_STATUSES}
    verdict = verdict_of_run(questions) | check_requirements(questions, required)
    return {"progress": progress, "verdict": verdict}


def review_policy(result: RunResult) -> ReviewPolicy:
    """The settings of the review loop that a result was made with."""
    return next((each._review.policy for each in result.questions.values()), ReviewPolicy())
