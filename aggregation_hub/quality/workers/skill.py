"""Skill: how much more a worker agrees with their peers than their answers would by chance.

It does not use the consensus, which a few copiers or guessers can carry.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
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
_ANSWERS_PER_BATCH = 1 << 14
"""Few enough to stay in the processor's cache. Without batches, flags take about a third longer."""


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
    # Weighted sums per worker: the first three give the means, and the rest the variance.
    sums = np.zeros((6, len(peer_weights)))
    for workers, agreement, excess, weight in _compare_with_peers(evidence, peer_weights):
        weighted = excess * weight
        terms = (weight, agreement * weight, weighted, weighted**2, weighted * weight, weight**2)
        for per_worker, per_answer in zip(sums, terms, strict=True):
            np.add.at(per_worker, workers, per_answer)
    total_weight, total_agreement, total_excess, squares, products, squared_weights = sums

    mean_excess = ratio(total_excess, total_weight)
    # The sum of (weight * (excess - mean_excess)) ** 2, multiplied out.
    squared_residuals = squares - 2 * mean_excess * products + mean_excess**2 * squared_weights
    error = ratio(np.sqrt(squared_residuals.clip(_TINY)), total_weight)
    typical = _typical_skill(mean_excess, error, total_weight * peer_weights)
    return Skill(ratio(total_agreement, total_weight), mean_excess, error, typical)


def _compare_with_peers(
    evidence: Evidence, peer_weights: FloatArray
) -> Iterator[tuple[IntArray, FloatArray, FloatArray, FloatArray]]:
    """Batches of answers: the worker, the agreement with peers, its excess, and its weight.

    The weight is 0 for an answer without peers, and nears 1 with many.
    """
    annotations, peers, votes = evidence.annotations, evidence.peers, evidence.votes
    vote_weights = votes.sum_by_vote(peer_weights[annotations.workers])
    item_weights = votes.sum_by_group(vote_weights)
    similarity = peers.similarity_within_item(vote_weights)
    chance = peers.chance_agreement(vote_weights)
    for start in range(0, len(annotations), _ANSWERS_PER_BATCH):
        rows = slice(start, start + _ANSWERS_PER_BATCH)
        workers, chosen = annotations.workers[rows], votes.chosen[rows]
        own_weight = peer_weights[workers]
        peers_weight = item_weights[annotations.items[rows]] - own_weight + _TINY
        agreement = (similarity[chosen] - own_weight) / peers_weight
        has_peers = peers_weight > _ROUNDING_ERROR
        weight = has_peers * peers_weight / (peers_weight + 1)
        yield workers, agreement, agreement - chance[chosen], weight


def _typical_skill(excess: FloatArray, error: FloatArray, weights: FloatArray) -> float:
    """The weighted mean of the workers' excess, or NaN if it cannot be told from 0."""
    shares = ratio(weights, weights.sum())
    typical = float(np.nansum(excess * shares))
    # Each comparison is counted from both sides, which doubles the variance.
    typical_error = np.sqrt(2 * np.nansum((error * shares) ** 2))
    is_clear = typical > max(_MIN_TYPICAL_SKILL, _TYPICAL_SKILL_ERRORS * typical_error)
    return typical if is_clear else np.nan
