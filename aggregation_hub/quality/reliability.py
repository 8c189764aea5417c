"""Reliability: the estimated chance that a worker's answer is right, whatever the method."""

from typing import Any, TypeAlias

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.execution import Blocks
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality.intervals import Estimate, share_of
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.votes import Votes

PRIOR_ANSWERS = 3.0
"""Each worker starts with this many answers that are as good as the crowd's."""

Decided: TypeAlias = tuple[Annotations[Any], Consensus[Any]]
"""A block of items, and the consensus of that block."""
_Sums: TypeAlias = tuple[FloatArray, FloatArray, FloatArray]


def estimate_reliability(
    annotations: Annotations[Any], consensus: Consensus[Any], context: Context
) -> FloatArray:
    """For each worker, the expected similarity of an answer to the truth.

    An answer counts for less the larger its own share of the item's votes, so a worker cannot
    vouch for themselves, and a worker with few answers stays near the crowd's mean.
    """
    return reliability_of(context.executor.split(annotations).map(beside, consensus)).value


def beside(block: Annotations[Any], consensus: Consensus[Any]) -> Decided:
    """A block, with its part of the whole question's consensus."""
    return block, consensus.take(slice(block.first_item, block.first_item + block.item_count))


def reliability_of(blocks: Blocks[Decided]) -> Estimate:
    """`estimate_reliability`, with intervals, for answers that need not be in one place."""
    reliability = _shrink(*blocks.sum(_credit, None))
    if blocks.sum(_is_plain_vote):
        # Agreement understates accuracy, since the others err too. Knowing how often corrects it.
        for _ in range(2):
            reliability = _shrink(*blocks.sum(_credit, reliability.value))
    return reliability


def has_probabilities(annotations: Annotations[Any], consensus: Consensus[Any]) -> bool:
    """Whether the method gave the chance of each label, where a label is simply right or wrong."""
    return (
        isinstance(annotations.values, Choices)
        and consensus.probabilities is not None
        and consensus.values.labels == annotations.values.labels
    )


def chance_of_votes(
    annotations: Annotations[Any], votes: Votes, reliability: FloatArray
) -> FloatArray:
    """For each vote on a choice, the chance that it is right if workers err independently."""
    labels = max(2, len(annotations.values.labels))
    log_odds = np.log((labels - 1) * reliability / (1 - reliability))
    scores = votes.sum_by_vote(log_odds[annotations.workers])
    unchosen = labels - np.diff(votes.starts)
    highest = np.maximum.reduceat(scores, votes.starts[:-1])
    highest = np.where(unchosen > 0, np.maximum(highest, 0), highest)
    odds = np.exp(scores - highest[votes.groups])
    total = votes.sum_by_group(odds) + unchosen * np.exp(-np.maximum(highest, 0))
    return np.asarray(odds / total[votes.groups])


def _shrink(credit: FloatArray, evidence: FloatArray, unknown: FloatArray) -> Estimate:
    crowd = (credit.sum() + 0.5) / (evidence.sum() + 1)
    value = (credit + PRIOR_ANSWERS * crowd) / (evidence + PRIOR_ANSWERS)
    # An answer that may or may not be right tells less than one that is known to be either.
    return share_of(value, np.maximum(evidence - unknown / (value * (1 - value)), evidence / 4))


def _is_plain_vote(decided: Decided) -> int:
    return int(isinstance(decided[0].values, Choices) and not has_probabilities(*decided))


def _credit(decided: Decided, reliability: FloatArray | None) -> _Sums:
    block, consensus = decided
    own_share = 1 / block.answers_per_item
    if has_probabilities(block, consensus):
        assert consensus.probabilities is not None
        right = consensus.probabilities[block.items, block.values.codes]
    elif reliability is not None:
        votes = Votes.of(block.items, block.values)
        right = chance_of_votes(block, votes, reliability)[votes.chosen]
    else:
        # The others' verdict replaces the worker's own part in the consensus, and all of a tie.
        peers = Peers(block)
        votes = peers.votes
        replaced = np.where(consensus.tied, 1.0, own_share)[votes.groups]
        agrees = votes.values.similarity(consensus.values.take(votes.groups))
        right = ((1 - replaced) * agrees + replaced * peers.agreement)[votes.chosen]
    if len(block.gold):
        own_share[block.gold.items] = 0
        rows, similarity = against_gold(block)
        right[rows] = similarity
    right, evidence = right.clip(0, 1), np.repeat(1 - own_share, block.answers_per_item)
    credit = right * evidence
    unknown = credit * (1 - right) * isinstance(block.values, Choices)
    return block.sum_by_worker(credit), block.sum_by_worker(evidence), block.sum_by_worker(unknown)


def against_gold(annotations: Annotations[Any]) -> tuple[IntArray, FloatArray]:
    """The answers on gold items, as rows, and the similarity of each to its gold."""
    gold = annotations.gold
    sizes = annotations.answers_per_item[gold.items]
    positions = np.repeat(np.arange(len(gold)), sizes)
    shifts = annotations.offsets[gold.items + 1] - np.cumsum(sizes)
    rows = np.arange(len(positions)) + shifts[positions]
    return rows, annotations.values.take(rows).similarity(gold.values.take(positions))
