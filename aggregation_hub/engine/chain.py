"""Runs one question's filters, aggregators and grouper."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.engine.decisions import with_audit_as_gold
from aggregation_hub.engine.gold import calibrate, cross_validate
from aggregation_hub.engine.unchecked import warn_of_unused_evidence, with_sample_to_check
from aggregation_hub.errors import InputError
from aggregation_hub.execution import Answers
from aggregation_hub.execution.cluster import ClusterBlocks
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.model.consensus import pin
from aggregation_hub.model.review import ReviewState
from aggregation_hub.plugins.blame import blaming, require, verify_array, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Aggregator, BlockwiseAggregator, Filter, Grouper
from aggregation_hub.quality import Decided
from aggregation_hub.result import QuestionResult
from aggregation_hub.spec import Step


def run_chain(
    steps: Sequence[Step], answers: Answers, context: Context, review: ReviewState | None = None
) -> QuestionResult:
    """Runs a valid chain: filters and aggregators, ending in an aggregator, then any grouper."""
    review = with_sample_to_check(review or ReviewState(), answers.annotations, context.warn)
    confidence_by_item = partial(_confidence_by_item, steps, context)
    votes = with_audit_as_gold(answers.annotations, review.policy, confidence_by_item)
    annotations, raw, partitions = decide(steps, replace(answers, annotations=votes), context)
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
            lambda part: decide(aggregators, Answers(part), context).consensus, annotations, context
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
        _partitions=partitions,
        _review=review,
        _raw_confidence=raw.confidence,
    )


def _confidence_by_item(
    steps: Sequence[Step], context: Context, annotations: Annotations[Any]
) -> "pd.Series[float]":
    outcome = decide(steps, Answers(annotations), context)
    return pd.Series(outcome.consensus.confidence, index=outcome.annotations.item_ids)


class Outcome(NamedTuple):
    """The answers that the filters leave, and the last aggregator's consensus of them."""

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    partitions: ClusterBlocks[Decided] | None
    """On a cluster, each block's answers and consensus. The fields above then have no items."""


def decide(steps: Sequence[Step], answers: Answers, context: Context) -> Outcome:
    """Runs a chain's filters and aggregators."""
    consensus = partitions = None
    for step in steps:
        context = replace(context, previous=consensus)
        if isinstance(step, Filter):
            annotations, consensus = _filter(step, answers.annotations, context)
            answers = Answers(annotations)
        elif isinstance(step, Aggregator):
            consensus, partitions = _aggregate(step, answers, context)
    assert consensus is not None
    return Outcome(answers.annotations, consensus, partitions)


def _aggregate(
    step: Aggregator[Any], answers: Answers, context: Context
) -> tuple[Consensus[Any], ClusterBlocks[Decided] | None]:
    """The consensus, and the blocks that hold its items if those are on a cluster."""
    with blaming(step):
        if answers.partitions is None:
            consensus = step.aggregate(answers.annotations, context)
            codes = answers.annotations.values.codes
            one_label = bool((codes == codes[0]).all())
            return _accept((answers.annotations, consensus), step, one_label)[1], None
        if not isinstance(step, BlockwiseAggregator):
            raise InputError(f'"{step.name}" cannot run on a cluster for this kind of answer.')
        blocks = step.aggregate_blocks(answers.partitions, context)
        require(step, isinstance(blocks, ClusterBlocks), "blocks made from those it is given")
        one_label = len(answers.partitions.shape.labels) == 1
        partitions = answers.partitions.zip(blocks).map(_accept, step, one_label)
        partitions.cluster.wait(partitions.partitions, "Checking the consensus")
        return partitions.first(_without_items), partitions


def _accept(decided: Decided, step: Aggregator[Any], one_label: bool) -> Decided:
    """Holds a consensus to its contract, and gives the items that are known their labels."""
    annotations, consensus = decided
    verify_consensus(step, consensus, annotations)
    if one_label:
        consensus = _unopposed(consensus, annotations)
    return annotations, pin(consensus, annotations.known)


def _unopposed(consensus: Consensus[Any], annotations: Annotations[Any]) -> Consensus[Any]:
    """A method that knows of one label only is certain of it. Laplace's rule leaves some doubt."""
    answers = annotations.answers_per_item
    confidence = np.minimum(consensus.confidence, (answers + 1) / (answers + 2))
    return replace(consensus, confidence=confidence, probabilities=None)


def _without_items(decided: Decided) -> Consensus[Any]:
    """What the consensus of every block has in common, such as the workers' weights."""
    _, consensus = decided
    return consensus.take(slice(0))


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
