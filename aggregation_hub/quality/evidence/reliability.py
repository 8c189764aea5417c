"""Reliability: the estimated chance that a worker's answer is right, whatever the method.

It is made of sums per worker over blocks of items, so the answers need not be in one place. Of a
consensus it reads only the labels, never how sure the method claims to be.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import Blocks, Executor, Parts
from aggregation_hub.execution.partitioned import blocks_in
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.model.own_labels import shares_labels
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality.evidence.gold import GoldAnswers
from aggregation_hub.quality.evidence.part import Part, decided_parts
from aggregation_hub.quality.evidence.peers import Peers
from aggregation_hub.quality.evidence.votes import Votes
from aggregation_hub.quality.intervals import Estimate, share_of

PRIOR_ANSWERS = 3.0
"""Each worker starts with this many answers as good as the crowd's, so one slip does not ruin."""
_JEFFREYS_PRIOR = 0.5
"""Half a right and half a wrong answer keep the crowd's mean strictly between 0 and 1."""
_AMBIGUOUS_ITEMS = 0.25
"""The share of items supposed to have no clear label, so that their truth splits as votes do."""
_MIN_EFFECTIVE_SHARE = 0.25
"""However unsure the truth, an interval is at most about twice as wide as it would be on gold."""


class _Tally(NamedTuple):
    """Sums over each worker's answers, each weighted by how independently it can be checked."""

    right: FloatArray
    answers: FloatArray
    variance: FloatArray
    """The variance of `right` that comes from not knowing the truth."""


class Posteriors(NamedTuple):
    """For each vote of a part, the chance that its label is right if workers err independently."""

    part: Part
    chances: FloatArray

    @classmethod
    def of(cls, part: Part, reliability: FloatArray) -> "Posteriors":
        return cls(part, vote_posteriors(part.annotations, part.votes, reliability))

    def chance_of(self, labels: Values[Any]) -> FloatArray:
        """For each item, the chance that the given label is right."""
        votes = self.part.votes
        return votes.sum_by_group(votes.similarity_to(labels) * self.chances)

    def highest(self) -> FloatArray:
        """For each item, the chance of its likeliest label."""
        return self.part.votes.max_by_group(self.chances)


def estimate_reliability(
    annotations: Annotations[Any], consensus: Consensus[Any], context: Context
) -> FloatArray:
    """For each worker, the expected similarity of an answer to the truth.

    An answer counts for less the larger its own share of the item's votes, so a worker cannot
    vouch for themselves, and a worker with few answers stays near the crowd's mean.
    """
    parts = decided_parts(annotations, consensus)
    return reliability_of(parts, annotations, context.executor).value


def reliability_of(parts: Parts[Part], whole: Annotations[Any], executor: Executor) -> Estimate:
    """`estimate_reliability`, with intervals."""
    # Long labels are slow to compare, and a whole part keeps its comparisons for other statistics.
    blocks: Blocks[Part] | Parts[Part] = parts
    if shares_labels(whole.values):
        blocks = blocks_in(parts.map(_split, executor), whole)
    reliability = _shrink_to_crowd(blocks.sum(_tally, _by_agreement))
    if whole.values.right_or_wrong:
        # Agreement understates accuracy, since the others err too. Knowing how often corrects it.
        for judge in (_by_one_coin, _by_one_coin_and_consensus):
            reliability = _shrink_to_crowd(blocks.sum(_tally, judge, reliability.value))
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


def allow_for_ambiguity(
    annotations: Annotations[Any], votes: Votes, posteriors: FloatArray
) -> FloatArray:
    """The posteriors, drawn towards the shares of the votes: real workers err on the same items."""
    answers = annotations.answers_per_item[votes.groups]
    # One or two answers cannot show how an item splits.
    ambiguous = _AMBIGUOUS_ITEMS * (1 - 2 / answers).clip(0)
    return np.asarray((1 - ambiguous) * posteriors + ambiguous * votes.counts / answers)


def _led_by(consensus: Consensus[Any], votes: Votes, posteriors: FloatArray) -> FloatArray:
    """The posteriors, with the consensus's label in first place where it was not.

    The method may have seen a bias or a ring that the one-coin model cannot. So it is believed on
    which label is likeliest, though not on how likely, and less where few answers made the label.
    """
    is_label = votes.similarity_to(consensus.values) > 0
    of_label = votes.sum_by_group(is_label * posteriors)[votes.groups]
    highest = votes.max_by_group(posteriors)[votes.groups]
    led = np.where(is_label, highest, np.minimum(posteriors, of_label))
    belief = np.where(consensus.tied, 0, 1 - 1 / votes.sum_by_group(votes.counts))[votes.groups]
    return np.asarray(belief * led + (1 - belief) * posteriors)


def _split(part: Part, executor: Executor) -> Blocks[Part]:
    return executor.split(part.annotations).map(_block_of, part)


def _block_of(block: Annotations[Any], part: Part) -> Part:
    start = block.first_item - part.annotations.first_item
    return Part(block, part.consensus.take(slice(start, start + block.item_count)))


def _tally(part: Part, judge: Callable[..., FloatArray], *earlier: FloatArray) -> _Tally:
    """One block's sums per worker. `judge` gives each vote's expected similarity to the truth."""
    block, peers, consensus = part.annotations, part.peers, part.consensus
    right = judge(peers, consensus, *earlier)[peers.votes.chosen]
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


def _by_agreement(peers: Peers, consensus: Consensus[Any]) -> FloatArray:
    """An answer helped to make the consensus. For that share, and in a tie, peers judge it."""
    votes = peers.votes
    by_peers = np.where(consensus.tied, 1.0, 1 / peers.annotations.answers_per_item)[votes.groups]
    return np.asarray(
        (1 - by_peers) * votes.similarity_to(consensus.values) + by_peers * peers.agreement
    )


def _by_one_coin(peers: Peers, consensus: Consensus[Any], reliability: FloatArray) -> FloatArray:
    return vote_posteriors(peers.annotations, peers.votes, reliability)


def _by_one_coin_and_consensus(
    peers: Peers, consensus: Consensus[Any], reliability: FloatArray
) -> FloatArray:
    posteriors = _led_by(consensus, peers.votes, _by_one_coin(peers, consensus, reliability))
    return allow_for_ambiguity(peers.annotations, peers.votes, posteriors)


def _shrink_to_crowd(tally: _Tally) -> Estimate:
    """Each worker's share of right answers, drawn towards the crowd's, with its interval."""
    crowd = (tally.right.sum() + _JEFFREYS_PRIOR) / (tally.answers.sum() + 2 * _JEFFREYS_PRIOR)
    value = (tally.right + PRIOR_ANSWERS * crowd) / (tally.answers + PRIOR_ANSWERS)
    # An answer that may or may not be right tells less than one that is known to be either.
    effective_answers = tally.answers - tally.variance / (value * (1 - value))
    return share_of(value, np.maximum(effective_answers, _MIN_EFFECTIVE_SHARE * tally.answers))
