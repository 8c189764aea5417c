"""Runs one question's filters, aggregators and grouper."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aggregation_hub.arrays import IntArray
from aggregation_hub.engine.gold import calibrate, cross_validate, pin_gold
from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.blame import blaming, verify_array, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper
from aggregation_hub.result import QuestionResult
from aggregation_hub.spec import Step


def run_chain(
    steps: Sequence[Step], annotations: Annotations[Any], context: Context
) -> QuestionResult:
    """Runs a valid chain: filters and aggregators, ending in an aggregator, then any grouper."""
    annotations, consensus = decide(steps, annotations, context)
    warn_unless_converged(consensus, annotations.question, context)
    held_out = None
    if len(annotations.gold):
        aggregators = [step for step in steps if isinstance(step, Aggregator)]
        held_out = cross_validate(
            lambda part: decide(aggregators, part, context)[1], annotations, context
        )
        consensus = pin_gold(calibrate(consensus, held_out, annotations.gold), annotations.gold)
    groups = None
    if isinstance(steps[-1], Grouper):
        groups = _group(steps[-1], annotations, consensus, context)
    return QuestionResult(annotations, consensus, tuple(steps), context, groups, held_out)


def decide(
    steps: Sequence[Step], annotations: Annotations[Any], context: Context
) -> tuple[Annotations[Any], Consensus[Any]]:
    """The answers that the filters leave, and the last aggregator's consensus of them."""
    consensus = None
    for step in steps:
        if isinstance(step, Filter):
            annotations, consensus = _filter(
                step, annotations, replace(context, previous=consensus)
            )
        elif isinstance(step, Aggregator):
            with blaming(step):
                consensus = step.aggregate(annotations, replace(context, previous=consensus))
            verify_consensus(step, consensus, annotations)
            consensus = pin_gold(consensus, annotations.gold)
    assert consensus is not None
    return annotations, consensus


def warn_unless_converged(consensus: Consensus[Any], question: str, context: Context) -> None:
    if not consensus.converged:
        context.warn(
            f'The method stopped before it settled on "{question}". '
            "Raise its max_iterations if the result must be a fixed point."
        )


def _filter(
    step: Filter, annotations: Annotations[Any], context: Context
) -> tuple[Annotations[Any], Consensus[Any] | None]:
    """The answers that stay, and the earlier consensus cut down to their items and workers."""
    with blaming(step):
        stays = step.keep(annotations, context)
    verify_array(step, stays, len(annotations), "b", "an array with one boolean per answer")
    if not stays.any():
        raise InputError(
            f'the filter "{step.name}" drops every answer to "{annotations.question}". Loosen it.'
        )
    previous = context.previous and context.previous.take(
        annotations.sum_by_item(stays) > 0, annotations.sum_by_worker(stays) > 0
    )
    return annotations.keep(stays, step.reason), previous


def _group(
    step: Grouper, annotations: Annotations[Any], consensus: Consensus[Any], context: Context
) -> IntArray:
    assert annotations.pairs is not None
    with blaming(step):
        groups = step.group(annotations, consensus, replace(context, previous=consensus))
    verify_array(step, groups, len(annotations.pairs.member_ids), "iu", "one integer per member")
    return groups
