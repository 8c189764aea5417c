"""Filters that drop answers for being hasty, or too few on their item."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from aggregation_hub import (
    Annotations,
    Context,
    FloatArray,
)
from aggregation_hub.provisional import BlockwiseFilter, Rule


class MinSeconds(BlockwiseFilter):
    """Drops answers that were given too fast. An answer without a time stays."""

    name = "min_seconds"

    seconds: PositiveFloat
    """The least time that an answer must have taken."""

    @property
    def reason(self) -> str:
        return "given too fast"

    def rule(self, annotations: Annotations[Any], context: Context) -> Rule:
        if not context.executor.split(annotations).sum(_count_timed):
            context.warn(
                f'min_seconds: no answer to "{annotations.question}" has a time, so all stay.'
            )
        return lambda block: ~(_seconds(block) < self.seconds)


class MinAnswers(BlockwiseFilter):
    """Drops items with too few answers. They get no consensus."""

    name = "min_answers"

    answers: PositiveInt = 2
    """The fewest answers that an item must have."""

    @property
    def reason(self) -> str:
        return "on an item with too few answers"

    def rule(self, annotations: Annotations[Any], context: Context) -> Rule:
        return lambda block: block.answers_per_item[block.items] >= self.answers


def _seconds(block: Annotations[Any]) -> FloatArray:
    return block.columns.get("seconds", np.full(len(block), np.nan)).astype(float)


def _count_timed(block: Annotations[Any]) -> int:
    return int(np.count_nonzero(~np.isnan(_seconds(block))))
