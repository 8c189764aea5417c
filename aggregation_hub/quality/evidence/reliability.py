"""Reliability: the estimated chance that a worker's answer is right, whatever the method.

It is made of sums per worker over blocks of items, so the answers need not be in one place. Of a
consensus it reads only the labels, never how sure the method claims to be.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import Blocks
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality.evidence.gold import GoldAnswers
from aggregation_hub.quality.evidence.peers import Peers
from aggregation_hub.quality.evidence.votes import Votes
from aggregation_hub.quality.intervals import Estimate, share_of

PRIOR_ANSWERS = 3.0
"""Each worker starts with this many answers as good as the crowd's, so one slip does not ruin."""
_JEFFREYS_PRIOR = 0.5
"""Half a right and half a wrong answer keep the crowd's mean strictly between 0 and 1."""
_EM_ROUNDS = 2
"""Rounds that correct agreement into accuracy. Each one is another pass over the answers."""
_MIN_EFFECTIVE_SHARE = 0.25
"""However unsure the truth, an interval is at most about twice as wide as it would be on gold."""

Decided: TypeAlias = tuple[Annotations[Any], Consensus[Any]]
"""A block of items, and the consensus of that block."""


class _Tally(NamedTuple):
    """Sums over each worker's answers, each weighted by how independently it can be checked."""

    right: FloatArray
    answers: FloatArray
    variance: FloatArray
    """The variance of `right` that comes from not knowing the truth."""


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
    counted = blocks.map(_with_peers)
    reliability = _shrink_to_crowd(counted.sum(_tally, None))
    if blocks.sum(_is_right_or_wrong):
        # Agreement understates accuracy, since the others err too. Knowing how often corrects it.
        for _ in range(_EM_ROUNDS):
            reliability = _shrink_to_crowd(counted.sum(_tally, reliability.value))
    return reliability


def has_probabilities(annotations: Annotations[Any], consensus: Consensus[Any]) -> bool:
    """Whether labels are simply right or wrong, and the method gave the probability of each."""
    return (
        annotations.values.right_or_wrong
        and consensus.probabilities is not None
        and consensus.values.labels == annotations.values.labels
    )


def vote_posteriors(
    annotations: Annotations[Any], votes: Votes, reliability: FloatArray
) -> FloatArray:
    """For each vote, the posterior probability that its label is right, by the one-coin model.

    That model has workers err independently, and spread their errors evenly over the labels.
    """
    label_count = max(2, len(annotations.values.labels))
    log_odds = np.log((label_count - 1) * reliability / (1 - reliability))
    scores = votes.sum_by_vote(log_odds[annotations.workers])

    # A softmax within each item, in which each label that nobody gave has a score of 0.
    unchosen = label_count - votes.votes_per_group
    highest = votes.max_by_group(scores)
    highest = np.where(unchosen > 0, np.maximum(highest, 0), highest)
    odds = np.exp(scores - highest[votes.groups])
    total = votes.sum_by_group(odds) + unchosen * np.exp(-np.maximum(highest, 0))
    return np.asarray(odds / total[votes.groups])


def _is_right_or_wrong(decided: Decided) -> int:
    block, _ = decided
    return int(block.values.right_or_wrong)


def _with_peers(decided: Decided) -> tuple[Peers, Consensus[Any]]:
    """`Peers` keeps its count of the votes, which then serves every round."""
    block, consensus = decided
    return Peers(block), consensus


def _tally(counted: tuple[Peers, Consensus[Any]], reliability: FloatArray | None) -> _Tally:
    """One block's sums per worker. A known label stands in for the consensus."""
    peers, consensus = counted
    block = peers.annotations
    right = _expected_similarity_to_truth(peers, consensus, reliability)
    own_share = 1 / block.answers_per_item
    if len(block.known):
        on_known = GoldAnswers.of(block, block.known)
        right[on_known.rows] = on_known.similarity
        # Decided items are the hard ones, and more weight on them would make everyone look worse.
        # So they weigh what they did, but for a lone answer, which now has someone to check it.
        own_share[block.known.items] = own_share[block.known.items].clip(max=1 / 2)
        own_share[block.gold.items] = 0
    right = right.clip(0, 1)
    weights = np.repeat(1 - own_share, block.answers_per_item)
    credit = right * weights
    variance = credit * (1 - right) * block.values.right_or_wrong
    return _Tally(*map(block.sum_by_worker, (credit, weights, variance)))


def _expected_similarity_to_truth(
    peers: Peers, consensus: Consensus[Any], reliability: FloatArray | None
) -> FloatArray:
    """For each answer, from the workers' reliability, or at first from the consensus and peers."""
    block, votes = peers.annotations, peers.votes
    if reliability is not None:
        return vote_posteriors(block, votes, reliability)[votes.chosen]
    # The answer helped to make the consensus. For that share, and for all of a tie, peers judge it.
    by_peers = np.where(consensus.tied, 1.0, 1 / block.answers_per_item)[votes.groups]
    per_vote = (1 - by_peers) * votes.similarity_to(consensus.values) + by_peers * peers.agreement
    return np.asarray(per_vote[votes.chosen])


def _shrink_to_crowd(tally: _Tally) -> Estimate:
    """Each worker's share of right answers, drawn towards the crowd's, with its interval."""
    crowd = (tally.right.sum() + _JEFFREYS_PRIOR) / (tally.answers.sum() + 2 * _JEFFREYS_PRIOR)
    value = (tally.right + PRIOR_ANSWERS * crowd) / (tally.answers + PRIOR_ANSWERS)
    # An answer that may or may not be right tells less than one that is known to be either.
    effective_answers = tally.answers - tally.variance / (value * (1 - value))
    return share_of(value, np.maximum(effective_answers, _MIN_EFFECTIVE_SHARE * tally.answers))
