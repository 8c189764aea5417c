"""Doubt: the expected distance of an item's label from the truth."""

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray, sort
from aggregation_hub.quality.evidence import Evidence, has_probabilities, vote_posteriors

SETTLED = 0.05
"""The most doubt that a settled item may have: its label is right 19 times in 20."""

_PRIOR_ANSWERS = 2
"""The weight of the workers' usual error, since two or three answers say little about spread."""
_SCORE_LEVELS = 2**28
"""Scores closer than one level, about 4e-9, differ only by the order of a sum."""


def estimate_doubt(evidence: Evidence) -> FloatArray:
    """Each item's doubt. Where labels are simply right or wrong, it is the chance of an error.

    A share of votes will not do, since it is 1 for a single answer by the worst worker.
    """
    annotations, consensus, votes = evidence.annotations, evidence.consensus, evidence.votes
    if has_probabilities(annotations, consensus):
        doubt = 1 - consensus.confidence
    elif annotations.values.right_or_wrong:
        posteriors = vote_posteriors(annotations, votes, evidence.reliability.value)
        doubt = 1 - votes.sum_by_group(evidence.votes_against_consensus * posteriors)
    else:
        doubt = _standard_error(evidence)
    return np.where(evidence.is_gold, 0, doubt.clip(0, 1))


def _standard_error(evidence: Evidence) -> FloatArray:
    """For each item, its answers' spread, drawn towards their workers' usual, over root n."""
    annotations, answers = evidence.annotations, evidence.annotations.answers_per_item
    reliability = evidence.reliability.value[annotations.workers]
    usual = 1 - annotations.sum_by_item(reliability) / answers
    observed, freedom = 1 - evidence.consensus.confidence, answers - 1
    spread = (freedom * observed + _PRIOR_ANSWERS * usual) / (freedom + _PRIOR_ANSWERS)
    return np.asarray(spread / np.sqrt(answers))


def highest_first(scores: FloatArray) -> IntArray:
    """The order of scores from 0 to 1. Those that differ only by rounding keep their order."""
    order, _ = sort(np.rint((1 - scores) * _SCORE_LEVELS).astype(np.int64))
    return order
