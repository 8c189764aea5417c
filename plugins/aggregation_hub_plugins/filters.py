"""Filters, for every kind."""

from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from aggregation_hub import (
    Annotations,
    BoolArray,
    Context,
    Filter,
    InputError,
    estimate_reliability,
    hookimpl,
    quoted,
)


class DropWorkers(Filter):
    """Drops every answer by the named workers."""

    name = "drop_workers"

    workers: tuple[str, ...]
    """Their ids, as the workers table shows them."""

    @property
    def reason(self) -> str:
        return "by an excluded worker"

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        for worker in self.workers:
            if worker not in annotations.worker_ids:
                context.warn(
                    f'drop_workers: {quoted(worker)} has no answer to "{annotations.question}".'
                )
        return ~annotations.worker_ids.isin(self.workers)[annotations.workers]


class MinSeconds(Filter):
    """Drops answers that were given too fast. An answer without a time stays."""

    name = "min_seconds"

    seconds: PositiveFloat
    """The least time that an answer must have taken."""

    @property
    def reason(self) -> str:
        return "given too fast"

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        seconds = annotations.columns.get("seconds", np.full(len(annotations), np.nan)).astype(
            float
        )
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


class MinReliability(Filter):
    """Drops workers of low reliability, as judged by an earlier aggregator in the chain."""

    name = "min_reliability"

    reliability: float = Field(ge=0, le=1)
    """The lowest reliability that a worker may have."""

    @property
    def reason(self) -> str:
        return "by a worker of low reliability"

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        if context.previous is None:
            raise InputError(
                "min_reliability needs an aggregator before it in the chain, such as auto."
            )
        reliability = estimate_reliability(annotations, context.previous, context)
        return reliability[annotations.workers] >= self.reliability


@hookimpl
def register_filters() -> list[type[Filter]]:
    return [DropWorkers, MinSeconds, MinAnswers, MinReliability]
