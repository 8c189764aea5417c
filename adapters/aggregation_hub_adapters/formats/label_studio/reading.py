"""The user's say in how projects are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import pandas as pd

from aggregation_hub import Question

Warn: TypeAlias = Callable[[str], None]


@dataclass(frozen=True)
class Reading:
    """How to read projects."""

    questions: Mapping[str, Question] = field(default_factory=dict)
    """What the spec says about single questions."""
    every_question: Question = field(default_factory=Question)
    """What holds where `questions` is silent."""
    only: Sequence[str] = ()
    """The controls to read, if not all."""
    join_on: str | None = None
    """The data field whose value is an item's id, in place of the task's id."""
    emails: Mapping[int, str] = field(default_factory=dict)
    """Workers are named by email where it is known, and otherwise by user id."""
    alias: Mapping[str, str] = field(default_factory=dict)
    ground_truth: bool = False
    """Whether an annotation that is marked as ground truth is gold."""
    predictions: Literal["ignore", "score", "vote"] = "ignore"
    """What becomes of other models' predictions."""
    gold: Callable[[Sequence[str]], Mapping[str, pd.DataFrame]] = lambda _: {}
    """Given the questions' names, gives each one's gold."""
