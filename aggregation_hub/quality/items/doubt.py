"""Doubt: the expected distance of an item's label from the truth."""

from dataclasses import replace
from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray, sort
from aggregation_hub.execution import PerItem
from aggregation_hub.model import Consensus, Gold
from aggregation_hub.model.consensus import pin
from aggregation_hub.quality.calibration import Calibration
from aggregation_hub.quality.evidence import Evidence, Part, Posteriors, has_probabilities

_PRIOR_ANSWERS = 2
"""The weight of the workers' usual error, since two or three answers say little about spread."""
_SURE = 0.95
_OVERCONFIDENCE = 0.05
"""A method is not believed if its sure labels claim this much more than the votes can bear out."""
_SCORE_LEVELS = 2**28
"""Scores closer than one level, about 4e-9, differ only by the order of a sum."""


def estimate_doubt(evidence: Evidence) -> FloatArray:
    """Each item's doubt. Where labels are simply right or wrong, it is the chance of an error.

    A share of votes will not do, since it is 1 for a single answer by the worst worker.
    """
    if has_probabilities(evidence.annotations, evidence.consensus) and _is_credible(evidence):
        doubt = 1 - evidence.consensus.confidence  # The chain has calibrated that.
    else:
        doubt = _doubt_from_votes(evidence)
    return np.where(evidence.is_known, 0, doubt.clip(0, 1))


def _is_credible(evidence: Evidence) -> bool:
    """Whether the confidence is checked by gold, rests on more than the votes, or fits them."""
    consensus = evidence.consensus
    if evidence.is_calibrated or consensus.backed is not None:
        return True
    is_sure = (consensus.confidence >= _SURE) & ~evidence.is_known
    beyond_votes = consensus.confidence - evidence.posteriors.join(Posteriors.highest)
    return bool(beyond_votes[is_sure].sum() <= _OVERCONFIDENCE * is_sure.sum())


def _doubt_from_votes(evidence: Evidence) -> FloatArray:
    """For a method whose confidence is no probability. It is calibrated if there is gold enough."""
    annotations, blind = evidence.annotations, blind_consensus(evidence)
    if annotations.values.right_or_wrong:
        doubt = 1 - evidence.posteriors.join(Posteriors.chance_of, PerItem(blind.values))
    else:
        doubt = _standard_error(evidence, blind.confidence)
    if not evidence.is_calibrated:
        return doubt
    assert evidence.held_out_against_gold is not None
    curve = Calibration.fit(1 - doubt[annotations.gold.items], evidence.held_out_against_gold)
    return 1 - curve(1 - doubt)


def blind_consensus(evidence: Evidence) -> Consensus[Any]:
    """The method's own consensus, with what it makes of each gold item when the gold is hidden."""
    consensus, held_out, gold = evidence.consensus, evidence.held_out, evidence.annotations.gold
    if held_out is None or evidence.raw_confidence is None:
        return consensus
    confidence = evidence.raw_confidence.copy()
    confidence[gold.items] = held_out.confidence
    return replace(pin(consensus, Gold(gold.items, held_out.values)), confidence=confidence)


def _standard_error(evidence: Evidence, confidence: FloatArray) -> FloatArray:
    """For each item, its answers' spread, drawn towards their workers' usual, over root n."""
    answers = evidence.annotations.answers_per_item
    usual = 1 - evidence.parts.join(_sum_over_workers, evidence.reliability.value) / answers
    observed, freedom = 1 - confidence, answers - 1
    spread = (freedom * observed + _PRIOR_ANSWERS * usual) / (freedom + _PRIOR_ANSWERS)
    return np.asarray(spread / np.sqrt(answers))


def _sum_over_workers(part: Part, per_worker: FloatArray) -> FloatArray:
    return part.annotations.sum_by_item(per_worker[part.annotations.workers])


def highest_first(scores: FloatArray) -> IntArray:
    """The order of scores from 0 to 1. Those that differ only by rounding keep their order."""
    order, _ = sort(np.rint((1 - scores) * _SCORE_LEVELS).astype(np.int64))
    return order
