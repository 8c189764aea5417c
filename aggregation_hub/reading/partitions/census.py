"""What a run must know of all the answers, in a form that can be added up over their parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.wording import merge_warnings


@dataclass(frozen=True)
class QuestionCensus:
    """The size, the workers and the labels of one question."""

    sample: Annotations[Any]
    """Has the question's name and kind, and no items."""
    items: int
    """Only right for a sum over parts that share no item."""
    answers: int
    worker_ids: "pd.Index[str]"
    labels: frozenset[Any]
    dropped: Counter[str]

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        return cls(
            annotations.block(0, 0),
            annotations.item_count,
            len(annotations),
            annotations.worker_ids,
            frozenset(annotations.values.labels),
            Counter(annotations.dropped),
        )

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            items=self.items + other.items,
            answers=self.answers + other.answers,
            worker_ids=self.worker_ids.append(other.worker_ids).unique(),
            labels=self.labels | other.labels,
            dropped=self.dropped + other.dropped,
        )


@dataclass(frozen=True)
class Census:
    """Each question's census, under the key that all spellings of its name share."""

    questions: Mapping[str, QuestionCensus]
    dropped: Counter[str]
    """Rows left out before they were split into questions."""
    warnings: list[str]

    @classmethod
    def of(cls, dataset: Dataset, warnings: Iterable[str], key_of: Callable[[str], str]) -> Self:
        questions = {key_of(each.question): QuestionCensus.of(each) for each in dataset.questions}
        return cls(questions, Counter(dataset.dropped), list(warnings))

    def __add__(self, other: Self) -> Self:
        questions = dict(self.questions)
        for key, question in other.questions.items():
            questions[key] = questions[key] + question if key in questions else question
        warnings = merge_warnings([*self.warnings, *other.warnings])
        return type(self)(questions, self.dropped + other.dropped, warnings)
