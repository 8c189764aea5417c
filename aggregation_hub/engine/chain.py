"""Runs one question's filters, aggregators and grouper."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, IntArray
from aggregation_hub.engine.decisions import with_audit_as_gold
from aggregation_hub.engine.gold import calibrate, cross_validate
from aggregation_hub.engine.unchecked import warn_of_unused_evidence, with_sample_to_check
from aggregation_hub.errors import InputError
from aggregation_hub.execution import (
    PartitionedAnnotations,
    PerItem,
    Rule,
    keep_where,
    labels_given,
)
from aggregation_hub.execution.partitioned import blocks_with_all_labels
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.model.consensus import pin
from aggregation_hub.model.own_labels import with_own_consensus, with_own_labels
from aggregation_hub.model.review import ReviewState
from aggregation_hub.plugins.blame import blaming, verify_array, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.partitioned import BlockwiseFilter
from aggregation_hub.plugins.roles import Aggregator, BlockwiseAggregator, Filter, Grouper
from aggregation_hub.result import QuestionResult
from aggregation_hub.spec import Step


def run_chain(
    steps: Sequence[Step],
    annotations: Annotations[Any],
    context: Context,
    review: ReviewState | None = None,
) -> QuestionResult:
    """Runs a valid chain: filters and aggregators, ending in an aggregator, then any grouper."""
    review = with_sample_to_check(review or ReviewState(), annotations, context.warn)
    confidence_by_item = partial(_confidence_by_item, steps, context)
    votes = with_audit_as_gold(annotations, review.policy, confidence_by_item)
    annotations, raw = decide(steps, votes, context)
    if not raw.converged:
        context.warn(
            f'The method stopped before it settled on "{annotations.question}". '
            "Raise its max_iterations if the result must be a fixed point."
        )
    warn_of_unused_evidence(annotations, raw, context.warn)
    consensus, held_out = raw, None
    if len(annotations.gold):
        aggregators = [step for step in steps if isinstance(step, Aggregator)]
        held_out = cross_validate(
            lambda part: decide(aggregators, part, context).consensus, annotations, context
        )
        consensus = pin(calibrate(raw, held_out, annotations.gold), annotations.known)
    groups = None
    if isinstance(steps[-1], Grouper):
        groups = _group(steps[-1], annotations, consensus, context)
    return QuestionResult(
        annotations,
        consensus,
        tuple(steps),
        context,
        groups,
        held_out,
        _review=review,
        _raw_confidence=raw.confidence,
    )


def _confidence_by_item(
    steps: Sequence[Step], context: Context, annotations: Annotations[Any]
) -> "pd.Series[float]":
    outcome = decide(steps, annotations, context)
    return pd.Series(outcome.consensus.confidence, index=outcome.annotations.item_ids)


class Outcome(NamedTuple):
    """The answers that the filters leave, and the last aggregator's consensus of them."""

    annotations: Annotations[Any]
    consensus: Consensus[Any]


def decide(steps: Sequence[Step], annotations: Annotations[Any], context: Context) -> Outcome:
    """Runs a chain's filters and aggregators."""
    consensus = None
    for step in steps:
        context = replace(context, previous=consensus)
        if isinstance(step, Filter):
            annotations, consensus = _filter(step, annotations, context)
        elif isinstance(step, Aggregator):
            consensus = _aggregate(step, annotations, context)
    assert consensus is not None
    return Outcome(annotations, consensus)


def _aggregate(
    step: Aggregator[Any], annotations: Annotations[Any], context: Context
) -> Consensus[Any]:
    """A consensus that is held to its contract, in which known items have their labels."""
    with blaming(step):
        if not isinstance(annotations, PartitionedAnnotations):
            consensus = step.aggregate(annotations, context)
        elif isinstance(step, BlockwiseAggregator):
            consensus = _aggregate_blocks(step, annotations, context)
        else:
            consensus = _aggregate_each_partition(step, annotations, context)
        verify_consensus(step, consensus, annotations)
    if labels_given(annotations, limit=1) is not None:
        consensus = _unopposed(consensus, annotations)
    return pin(consensus, annotations.known)


def _aggregate_blocks(
    step: BlockwiseAggregator[Any], annotations: PartitionedAnnotations[Any], context: Context
) -> Consensus[Any]:
    if step.needs_all_labels:
        blocks = blocks_with_all_labels(annotations, context.executor)
    else:
        blocks = context.executor.split(annotations).map(with_own_labels)
    decided = step.aggregate_blocks(blocks, context)
    return Consensus.concatenate(decided.map(with_own_consensus).collect())


def _aggregate_each_partition(
    step: Aggregator[Any], annotations: PartitionedAnnotations[Any], context: Context
) -> Consensus[Any]:
    """For a method that decides each item by itself, or a question that has just one partition."""
    alone, previous = Context(context.seed, context.executor), context.previous
    outcomes = annotations.parts.collect(
        _aggregate_part, step, alone, previous and PerItem(previous)
    )
    for _, warnings in outcomes:
        for warning in warnings:
            context.warn(warning)
    return Consensus.concatenate([consensus for consensus, _ in outcomes])


def _aggregate_part(
    part: Annotations[Any], step: Aggregator[Any], context: Context, previous: Consensus[Any] | None
) -> tuple[Consensus[Any], list[str]]:
    warnings: list[str] = []
    consensus = step.aggregate(part, replace(context, previous=previous, warn=warnings.append))
    return with_own_consensus(consensus), warnings


def _unopposed(consensus: Consensus[Any], annotations: Annotations[Any]) -> Consensus[Any]:
    """A method that knows of one label only is certain of it. Laplace's rule leaves some doubt."""
    answers = annotations.answers_per_item
    confidence = np.minimum(consensus.confidence, (answers + 1) / (answers + 2))
    return replace(consensus, confidence=confidence, probabilities=None)


def _filter(
    step: Filter, annotations: Annotations[Any], context: Context
) -> tuple[Annotations[Any], Consensus[Any] | None]:
    """The answers that stay, and the earlier consensus cut down to their items and workers."""
    with blaming(step):
        if isinstance(step, BlockwiseFilter):
            rule = step.rule(annotations, context)
        else:
            rule = partial(step.keep, context=context)
        kept = keep_where(annotations, partial(_verified, step=step, rule=rule), step.reason)
    if not len(kept.annotations):
        raise InputError(
            f'the filter "{step.name}" drops every answer to "{annotations.question}". Loosen it.'
        )
    return kept.annotations, context.previous and context.previous.take(kept.items, kept.workers)


def _verified(part: Annotations[Any], step: Filter, rule: Rule) -> BoolArray:
    stays = rule(part)
    verify_array(step, stays, len(part), "b", "an array with one boolean per answer")
    return stays


def _group(
    step: Grouper, annotations: Annotations[Any], consensus: Consensus[Any], context: Context
) -> IntArray:
    assert annotations.pairs is not None
    with blaming(step):
        groups = step.group(annotations, consensus, replace(context, previous=consensus))
    verify_array(step, groups, len(annotations.pairs.member_ids), "iu", "one integer per member")
    return groups
