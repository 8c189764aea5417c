"""Skill: how much more a worker agrees with their peers than their answers would by chance.

It does not use the consensus, which a few copiers or guessers can carry.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import PRIOR_ANSWERS, Evidence
from aggregation_hub.quality.intervals import ratio

_MIN_PEER_WEIGHT = 0.05
"""Even a guesser counts a little, so that an answer among guessers still has peers."""
_MIN_TYPICAL_SKILL = 0.01
"""A crowd within a point of chance gives no standard to hold anyone to."""
_TYPICAL_SKILL_ERRORS = 3
"""Nor does one whose skill is within this many standard errors of none."""
_ROUNDING_ERROR = 1e-6
"""A total weight below this is what subtraction left of none."""
_TINY = 1e-9
"""Keeps divisors and variances above 0."""


class Skill(NamedTuple):
    """Arrays have a number for each worker, and NaN for one who has no peers."""

    agreement: FloatArray
    """Their mean similarity to their peers."""
    excess: FloatArray
    """Their agreement less that expected by chance."""
    error: FloatArray
    """The standard error of `excess`."""
    typical: float
    """The crowd's mean `excess`, or NaN if that is not clearly above 0."""


def weigh_by_skill(evidence: Evidence) -> FloatArray:
    """A weight for each worker as a peer, typically 1, so that nobody is judged by guessers."""
    annotations, peers, votes = evidence.annotations, evidence.peers, evidence.votes
    peers_share = (1 - 1 / annotations.answers_per_item)[votes.groups]
    excess = peers.agreement - peers.chance_agreement(votes.counts * peers_share)
    total_excess = annotations.sum_by_worker((excess * peers_share)[votes.chosen])
    answers = annotations.sum_by_worker(peers_share[votes.chosen])
    if total_excess.sum() <= 0:
        return np.ones(annotations.worker_count)

    # Each worker's excess, in units of the crowd's mean, and drawn towards 1 if they did little.
    relative_total = total_excess * answers.sum() / total_excess.sum()
    weights = (relative_total + PRIOR_ANSWERS) / (answers + PRIOR_ANSWERS)
    weights = np.maximum(weights, _MIN_PEER_WEIGHT)
    return np.asarray(weights / np.average(weights, weights=answers * weights))


def measure_skill(evidence: Evidence, peer_weights: FloatArray) -> Skill:
    """Each worker's skill against peers who count by `peer_weights`."""
    annotations = evidence.annotations
    agreement, excess, weights = _compare_with_peers(evidence, peer_weights)
    total_weight = annotations.sum_by_worker(weights)
    mean_agreement = ratio(annotations.sum_by_worker(agreement * weights), total_weight)
    mean_excess = ratio(annotations.sum_by_worker(excess * weights), total_weight)

    residuals = (excess - mean_excess[annotations.workers]) * weights
    error = ratio(np.sqrt(annotations.sum_by_worker(residuals**2).clip(_TINY)), total_weight)
    typical = _typical_skill(mean_excess, error, total_weight * peer_weights)
    return Skill(mean_agreement, mean_excess, error, typical)


def _compare_with_peers(
    evidence: Evidence, peer_weights: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each answer: its agreement with its peers, its excess over chance, and its weight.

    The weight is 0 for an answer without peers, and nears 1 with many.
    """
    annotations, peers, votes = evidence.annotations, evidence.peers, evidence.votes
    own_weight = peer_weights[annotations.workers]
    vote_weights = votes.sum_by_vote(own_weight)
    peers_weight = votes.sum_by_group(vote_weights)[annotations.items] - own_weight + _TINY
    agreement = peers.similarity_within_item(vote_weights)[votes.chosen] - own_weight
    agreement /= peers_weight
    excess = agreement - peers.chance_agreement(vote_weights)[votes.chosen]
    has_peers = peers_weight > _ROUNDING_ERROR
    return agreement, excess, has_peers * peers_weight / (peers_weight + 1)


def _typical_skill(excess: FloatArray, error: FloatArray, weights: FloatArray) -> float:
    """The weighted mean of the workers' excess, or NaN if it cannot be told from 0."""
    shares = ratio(weights, weights.sum())
    typical = float(np.nansum(excess * shares))
    # Each comparison is counted from both sides, which doubles the variance.
    typical_error = np.sqrt(2 * np.nansum((error * shares) ** 2))
    is_clear = typical > max(_MIN_TYPICAL_SKILL, _TYPICAL_SKILL_ERRORS * typical_error)
    return typical if is_clear else np.nan
