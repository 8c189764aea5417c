"""Filters that drop answers for being hasty, or too few on their item."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from aggregation_hub import (
    Annotations,
    BoolArray,
    Context,
    Filter,
)


class MinSeconds(Filter):
    """Drops answers that were given too fast. An answer without a time stays."""

    name = "min_seconds"

    seconds: PositiveFloat
    """The least time that an answer must have taken."""

    @property
    def reason(self) -> str:
        return "given too fast"

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        untimed = np.full(len(annotations), np.nan)
        seconds = annotations.columns.get("seconds", untimed).astype(float)
        if np.isnan(seconds).all():
            context.warn(
                f'min_seconds: no answer to "{annotations.question}" has a time, so all stay.'
            )
        return ~(seconds < self.seconds)


class MinAnswers(Filter):
    """Drops items with too few answers. They get no consensus."""

    name = "min_answers"

    answers: PositiveInt = 2
    """The fewest answers that an item must have."""

    @property
    def reason(self) -> str:
        return "on an item with too few answers"

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        return annotations.answers_per_item[annotations.items] >= self.answers
