"""Filters that drop all of a worker's answers."""

from typing import Any

from pydantic import Field

from aggregation_hub import (
    Annotations,
    BoolArray,
    Context,
    Filter,
    InputError,
    estimate_reliability,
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
