"""What a run must know of all the answers, in a form that can be added up over their parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.reading.cells import encode
from aggregation_hub.wording import merge_warnings, quoted

MAX_LABELS = 100_000
"""Every process holds each distinct label. Many more texts or boxes would be all the answers."""


@dataclass(frozen=True)
class QuestionCensus:
    """The size, the workers and the labels of one question."""

    sample: Annotations[Any]
    """Has the question's name, kind and columns, and no items."""
    answers: int
    worker_ids: "pd.Index[str]"
    labels: frozenset[Any]
    dropped: Counter[str]

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_LABELS and not self.sample.values.right_or_wrong:
            raise InputError(
                f"a cluster takes up to {MAX_LABELS:,} different answers of the kind "
                f"{self.sample.kind}, and {quoted(self.sample.question)} has more. "
                "Leave that question out, or remove `executor`."
            )

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        return cls(
            replace(annotations.block(0, 0), item_ids=annotations.item_ids.take([])),
            len(annotations),
            annotations.worker_ids,
            frozenset(annotations.values.labels),
            Counter(annotations.dropped),
        )

    def __add__(self, other: Self) -> Self:
        if self.answers and other.answers and self.sample.kind != other.sample.kind:
            raise InputError(
                f"{quoted(self.sample.question)} looks like {self.sample.kind} in one file, and "
                f"like {other.sample.kind} in another. Name its `kind`."
            )
        return replace(
            self,
            sample=replace(
                self.sample if self.answers else other.sample,
                question=self.sample.question,
                columns={**other.sample.columns, **self.sample.columns},
            ),
            answers=self.answers + other.answers,
            worker_ids=self.worker_ids.append(other.worker_ids).unique(),
            labels=self.labels | other.labels,
            dropped=self.dropped + other.dropped,
        )

    def outline(self) -> Annotations[Any]:
        """Annotations without items, which have all the question's workers and labels."""
        no_values = type(self.sample.values).of(self.labels).take(slice(0))
        return replace(
            self.sample,
            worker_ids=encode(pd.Series(self.worker_ids)).texts,
            values=no_values,
            gold=replace(self.sample.gold, values=no_values),
            dropped=dict(self.dropped),
        )


@dataclass(frozen=True)
class Census:
    """Each question's census, under the key that all spellings of its name share."""

    questions: Mapping[str, QuestionCensus]
    dropped: Counter[str]
    """Rows left out before they were split into questions."""
    warnings: list[str]
    roles: Mapping[str, str]
    has_item_data: bool

    @classmethod
    def of(cls, dataset: Dataset, warnings: Iterable[str], key_of: Callable[[str], str]) -> Self:
        return cls(
            {key_of(each.question): QuestionCensus.of(each) for each in dataset.questions},
            Counter(dataset.dropped),
            list(warnings),
            dataset.roles,
            not dataset.items.empty,
        )

    def __add__(self, other: Self) -> Self:
        questions = dict(self.questions)
        for key, question in other.questions.items():
            questions[key] = questions[key] + question if key in questions else question
        return type(self)(
            questions,
            self.dropped + other.dropped,
            merge_warnings([*self.warnings, *other.warnings]),
            self.roles or other.roles,
            self.has_item_data or other.has_item_data,
        )
