"""Skill: how much more a worker agrees with the others than their answers would by chance."""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.reliability import PRIOR_ANSWERS

MIN_ANSWERS = 20
"""With fewer answers than this, there is not enough to tell."""

_LEAST_WEIGHT = 0.05


class Skill(NamedTuple):
    """Arrays have a number for each worker, and NaN for one who has no peers."""

    agreement: FloatArray
    excess: FloatArray
    """Their agreement less that expected by chance."""
    error: FloatArray
    """The standard error of `excess`."""
    typical: float
    """The mean `excess` of the peers, or NaN if that cannot be told from none."""


def weigh_by_skill(peers: Peers) -> FloatArray:
    """A weight for each worker as a peer, so that nobody is judged by guessers."""
    annotations, votes = peers.annotations, peers.votes
    per_vote = (1 - 1 / annotations.answers_per_item)[votes.groups]
    excess = peers.agreement - peers.chance(votes.counts * per_vote)
    gains = annotations.sum_by_worker((excess * per_vote)[votes.chosen])
    evidence = annotations.sum_by_worker(per_vote[votes.chosen])
    if gains.sum() <= 0:
        return np.ones(annotations.worker_count)
    relative = gains * evidence.sum() / gains.sum()
    weights = np.maximum((relative + PRIOR_ANSWERS) / (evidence + PRIOR_ANSWERS), _LEAST_WEIGHT)
    return np.asarray(weights / np.average(weights, weights=evidence * weights))


def measure_skill(peers: Peers, weights: FloatArray) -> Skill:
    """Each worker's skill against peers who have the given weights."""
    sums = np.zeros((6, len(weights)))
    for workers, agreement, chance, evidence in peers.compare(weights):
        gains = (agreement - chance) * evidence
        terms = (evidence, gains, agreement * evidence, gains**2, gains * evidence, evidence**2)
        for per_worker, per_answer in zip(sums, terms, strict=True):
            np.add.at(per_worker, workers, per_answer)
    total, gains, agreement, squares, products, mass = sums
    excess = ratio(gains, total)
    error = ratio(np.sqrt((squares - 2 * excess * products + excess**2 * mass).clip(1e-9)), total)

    shares = ratio(total * weights, total @ weights)
    typical = float(np.nansum(excess * shares))
    # Each comparison is counted from both sides, which doubles the variance.
    is_clear = typical > max(0.01, 3 * np.sqrt(2 * np.nansum((error * shares) ** 2)))
    return Skill(ratio(agreement, total), excess, error, typical if is_clear else np.nan)
