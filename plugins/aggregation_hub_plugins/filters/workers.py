"""Filters that drop all of a worker's answers."""

from typing import Any

from pydantic import Field

from aggregation_hub import (
    Annotations,
    Context,
    InputError,
    estimate_reliability,
    quoted,
)
from aggregation_hub.provisional import BlockwiseFilter, Rule


class DropWorkers(BlockwiseFilter):
    """Drops every answer by the named workers."""

    name = "drop_workers"

    workers: tuple[str, ...]
    """Their ids, as the workers table shows them."""

    @property
    def reason(self) -> str:
        return "by an excluded worker"

    def rule(self, annotations: Annotations[Any], context: Context) -> Rule:
        for worker in self.workers:
            if worker not in annotations.worker_ids:
                context.warn(
                    f'drop_workers: {quoted(worker)} has no answer to "{annotations.question}".'
                )
        stays = ~annotations.worker_ids.isin(self.workers)
        return lambda block: stays[block.workers]


class MinReliability(BlockwiseFilter):
    """Drops workers of low reliability, as judged by an earlier aggregator in the chain."""

    name = "min_reliability"

    reliability: float = Field(ge=0, le=1)
    """The lowest reliability that a worker may have."""

    @property
    def reason(self) -> str:
        return "by a worker of low reliability"

    def rule(self, annotations: Annotations[Any], context: Context) -> Rule:
        if context.previous is None:
            raise InputError(
                "min_reliability needs an aggregator before it in the chain, such as auto."
            )
        reliability = estimate_reliability(annotations, context.previous, context)
        return lambda block: reliability[block.workers] >= self.reliability
