"""What a run must know of all the answers, in a form that can be added up over their parts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from aggregation_hub.errors import InputError
from aggregation_hub.execution.partitioned import MAX_SHARED_LABELS
from aggregation_hub.model import Annotations, Dataset, Values
from aggregation_hub.model.own_labels import measured_with, shares_labels, with_values
from aggregation_hub.reading.cells import encode
from aggregation_hub.wording import merge_warnings, quoted

_WEIGHED_LABELS = 200
"""The size of all of a file's labels is estimated from this many."""


@dataclass(frozen=True)
class QuestionCensus:
    """The size, the workers and the classes of one question."""

    sample: Annotations[Any]
    """Has the question's name, kind and columns, and no items.

    It has all the labels if parts share them, and otherwise the first to use each class.
    """
    answers: int
    label_bytes: int
    """About how long the different labels are as text, or 0 if parts share them."""
    worker_ids: "pd.Index[str]"
    dropped: Counter[str]

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        values = annotations.values
        sample = replace(annotations.block(0, 0), item_ids=annotations.item_ids.take([]))
        return cls(
            _with_labels(sample, values.labels, values.yardstick),
            len(annotations),
            0 if shares_labels(values) else _weigh(values),
            annotations.worker_ids,
            Counter(annotations.dropped),
        )

    def __add__(self, other: Self) -> Self:
        if self.answers and other.answers and self.sample.kind != other.sample.kind:
            raise InputError(
                f"{quoted(self.sample.question)} looks like {self.sample.kind} in one file, and "
                f"like {other.sample.kind} in another. Name its `kind`."
            )
        sample = replace(
            self.sample if self.answers else other.sample,
            question=self.sample.question,
            columns={**other.sample.columns, **self.sample.columns},
        )
        if self.answers and other.answers:
            own, others = self.sample.values, other.sample.values
            labels = sorted({*own.labels, *others.labels})
            sample = _with_labels(sample, labels, measured_with(own, others.yardstick).yardstick)
        return type(self)(
            sample,
            self.answers + other.answers,
            self.label_bytes + other.label_bytes,
            self.worker_ids.append(other.worker_ids).unique(),
            self.dropped + other.dropped,
        )

    def outline(self) -> Annotations[Any]:
        """Annotations without items, which have all the question's workers and classes."""
        worker_ids = encode(pd.Series(self.worker_ids)).texts
        return replace(self.sample, worker_ids=worker_ids, dropped=dict(self.dropped))


def _weigh(values: Values[Any]) -> int:
    weighed = values.labels[:: len(values.labels) // _WEIGHED_LABELS + 1]
    characters = sum(len(values.to_text(label)) for label in weighed)
    return characters * len(values.labels) // max(len(weighed), 1)


def _with_labels(
    sample: Annotations[Any], labels: Sequence[Any], yardstick: tuple[Any, ...]
) -> Annotations[Any]:
    """The sample with those of some sorted labels that stand for the question."""
    values = sample.values
    if not shares_labels(values):
        first_with = {name: label for label in reversed(labels) for name in values.classes(label)}
        labels = [*labels[:1], *first_with.values()]
    elif len(labels) > MAX_SHARED_LABELS and not values.one_class:
        raise InputError(
            f"the kind {values.kind} needs every different answer in every process, and "
            f"{quoted(sample.question)} has over {MAX_SHARED_LABELS:,}. Remove `executor`."
        )
    return with_values(sample, replace(values.of(labels), _yardstick=yardstick).take(slice(0)))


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
