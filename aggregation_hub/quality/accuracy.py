"""The share of a question's labels that are right, estimated in one way for every method.

Answers alone cannot show the mistakes that workers share. So the estimate supposes that there are
few, and its interval reaches down to what would hold if there were many.
"""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import PerItem
from aggregation_hub.model import Values
from aggregation_hub.quality.evidence import Evidence, Part, Posteriors
from aggregation_hub.quality.evidence.reliability import allow_for_ambiguity
from aggregation_hub.quality.intervals import share_of
from aggregation_hub.quality.items.doubt import blind_consensus

_ERRORS_LEFT = 1 / 3
"""A method that also learns each worker's bias may leave only this share of the errors."""
_WORTH_IN_GOLD = 10
"""The estimate from the answers weighs as much as this many gold items."""


class Accuracy(NamedTuple):
    value: float
    low: float
    high: float


def estimate_accuracy(evidence: Evidence) -> Accuracy:
    """For labels that are simply right or wrong. Those that are known count as right."""
    accuracy = _from_answers(evidence)
    # A handful of gold items would let one slip in the gold decide.
    if evidence.is_calibrated and (held_out := evidence.held_out_against_gold) is not None:
        accuracy = _with_gold(accuracy, float(held_out.mean()), len(held_out))
    known = float(evidence.is_known.mean())
    return Accuracy(*(known + (1 - known) * each for each in accuracy))


def _from_answers(evidence: Evidence) -> Accuracy:
    """At worst, a label matches the truth only as often as two answers match each other."""
    consensus = blind_consensus(evidence)
    if consensus.backed is None:
        chances = evidence.posteriors.join(_chance_of, PerItem(consensus.values))
    else:  # The method has read the content or checked the models, so it knows more than the votes.
        chances = consensus.confidence
    is_open = ~evidence.is_known
    value = float(chances[is_open].mean() if is_open.any() else chances.mean())

    answers = evidence.annotations.answers_per_item
    compared = int(np.count_nonzero(answers > 1))
    worst = min(evidence.parts.sum(_agreement) / max(compared, 1), value)
    best = 1 - _ERRORS_LEFT * (1 - value)
    ends = share_of(np.array([worst, best]), np.array(compared))
    return Accuracy(value, float(ends.low[0]), float(ends.high[1]))


def _chance_of(posteriors: Posteriors, labels: Values[Any]) -> FloatArray:
    part, chances = posteriors
    tempered = allow_for_ambiguity(part.annotations, part.votes, chances)
    return Posteriors(part, tempered).chance_of(labels)


def _agreement(part: Part) -> float:
    """The sum over the items of their answers' mean agreement with each other."""
    totals = part.votes.sum_by_group(part.peers.agreement * part.votes.counts)
    return float((totals / part.annotations.answers_per_item).sum())


def _with_gold(by_answers: Accuracy, measured: float, items: int) -> Accuracy:
    """What both intervals allow, but for an end of the answers' that the gold lies beyond."""
    _, low, high = map(float, share_of(np.array(measured), np.array(items)))
    if by_answers.low <= measured:
        low = max(low, by_answers.low)
    if measured <= by_answers.high:
        high = min(high, by_answers.high)
    value = (items * measured + _WORTH_IN_GOLD * by_answers.value) / (items + _WORTH_IN_GOLD)
    return Accuracy(min(max(value, low), high), low, high)
