"""Skill: how much more a worker agrees with their peers than their answers would by chance.

It does not use the consensus, which a few copiers or guessers can carry.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.evidence import PRIOR_ANSWERS, Evidence, Part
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
    chance = evidence.chance.agreement(evidence.parts.sum(_compared_answers_per_label))
    total_excess, answers = evidence.parts.sum(_sum_excess, chance)
    if total_excess.sum() <= 0:
        return np.ones(len(answers))

    # Each worker's excess, in units of the crowd's mean, and drawn towards 1 if they did little.
    relative_total = total_excess * answers.sum() / total_excess.sum()
    weights = (relative_total + PRIOR_ANSWERS) / (answers + PRIOR_ANSWERS)
    weights = np.maximum(weights, _MIN_PEER_WEIGHT)
    return np.asarray(weights / np.average(weights, weights=answers * weights))


def measure_skill(evidence: Evidence, peer_weights: FloatArray) -> Skill:
    """Each worker's skill against peers who count by `peer_weights`."""
    weighed = evidence.parts.map(_weigh_votes, peer_weights)
    chance = evidence.chance.agreement(weighed.sum(_weight_per_label))
    sums = weighed.sum(_sum_comparisons, peer_weights, chance)
    total_weight, total_agreement, total_excess, squares, products, squared_weights = sums

    mean_excess = ratio(total_excess, total_weight)
    # The sum of (weight * (excess - mean_excess)) ** 2, multiplied out.
    squared_residuals = squares - 2 * mean_excess * products + mean_excess**2 * squared_weights
    error = ratio(np.sqrt(squared_residuals.clip(_TINY)), total_weight)
    typical = _typical_skill(mean_excess, error, total_weight * peer_weights)
    return Skill(ratio(total_agreement, total_weight), mean_excess, error, typical)


def _peers_share(part: Part) -> FloatArray:
    """For each vote, the share of its item's answers that are any one answer's peers."""
    return np.asarray(1 - 1 / part.annotations.answers_per_item)[part.votes.groups]


def _compared_answers_per_label(part: Part) -> FloatArray:
    return part.sum_by_label(part.votes.counts * _peers_share(part))


def _sum_excess(part: Part, chance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each worker, their agreement beyond `chance`, which is by label, and their answers."""
    votes, share, sum_by_worker = part.votes, _peers_share(part), part.annotations.sum_by_worker
    excess = part.peers.agreement - chance[part.pooled_votes]
    return sum_by_worker((excess * share)[votes.chosen]), sum_by_worker(share[votes.chosen])


class _Weighed(NamedTuple):
    part: Part
    vote_weights: FloatArray


def _weigh_votes(part: Part, peer_weights: FloatArray) -> _Weighed:
    return _Weighed(part, part.votes.sum_by_vote(peer_weights[part.annotations.workers]))


def _weight_per_label(weighed: _Weighed) -> FloatArray:
    return weighed.part.sum_by_label(weighed.vote_weights)


def _sum_comparisons(weighed: _Weighed, peer_weights: FloatArray, chance: FloatArray) -> FloatArray:
    """Six weighted sums per worker: the first three give the means, and the rest the variance."""
    sums = np.zeros((6, len(peer_weights)))
    for workers, agreement, excess, weight in _compare_with_peers(weighed, peer_weights, chance):
        weighted = excess * weight
        terms = (weight, agreement * weight, weighted, weighted**2, weighted * weight, weight**2)
        for per_worker, per_answer in zip(sums, terms, strict=True):
            np.add.at(per_worker, workers, per_answer)
    return sums


def _compare_with_peers(
    weighed: _Weighed, peer_weights: FloatArray, chance_of_label: FloatArray
) -> Iterator[tuple[IntArray, FloatArray, FloatArray, FloatArray]]:
    """Batches of answers: the worker, the agreement with peers, its excess, and its weight.

    The weight is 0 for an answer without peers, and nears 1 with many.
    """
    part, vote_weights = weighed
    annotations, peers, votes = part.annotations, part.peers, part.votes
    item_weights = votes.sum_by_group(vote_weights)
    similarity = peers.similarity_within_item(vote_weights)
    chance = chance_of_label[part.pooled_votes]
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
