"""What a run must know of all the answers, in a form that can be added up over their parts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.result.record import united
from aggregation_hub.wording import counted

_CASES = re.compile(r"In ([\d,]+) cases?")


@dataclass(frozen=True)
class QuestionCensus:
    name: str
    items: int
    """Only right for a sum over parts that share no item."""
    answers: int
    worker_ids: "pd.Index[str]"
    labels: frozenset[str]
    dropped: Counter[str]

    @classmethod
    def of(cls, annotations: Annotations[Any]) -> Self:
        return cls(
            annotations.question,
            annotations.item_count,
            len(annotations),
            annotations.worker_ids,
            frozenset(annotations.values.labels),
            Counter(annotations.dropped),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.name,
            self.items + other.items,
            self.answers + other.answers,
            united([self.worker_ids, other.worker_ids]),
            self.labels | other.labels,
            self.dropped + other.dropped,
        )


@dataclass(frozen=True)
class Census:
    questions: Mapping[str, QuestionCensus]
    dropped: Counter[str]
    """Rows left out before they were split into questions."""
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, warnings: Iterable[str], key_of: Callable[[str], str]) -> Self:
        questions = {key_of(each.question): QuestionCensus.of(each) for each in dataset.questions}
        return cls(questions, Counter(dataset.dropped), tuple(warnings))

    def __add__(self, other: Self) -> Self:
        questions = dict(self.questions)
        for key, question in other.questions.items():
            questions[key] = questions[key] + question if key in questions else question
        warnings = merge_warnings([*self.warnings, *other.warnings])
        return type(self)(questions, self.dropped + other.dropped, warnings)


def merge_warnings(warnings: Iterable[str]) -> tuple[str, ...]:
    """Each sentence once. Those that count cases give the sum.

    >>> merge_warnings(["In 1 case it rained.", "Odd.", "In 1,000 cases it rained.", "Odd."])
    ('In 1,001 cases it rained.', 'Odd.')
    """
    cases: Counter[str] = Counter()
    for warning in warnings:
        match = _CASES.match(warning)
        cases[warning[match.end() :] if match else warning] += (
            int(match[1].replace(",", "")) if match else 0
        )
    return tuple(f"In {counted(n, 'case')}{rest}" if n else rest for rest, n in cases.items())
