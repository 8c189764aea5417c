"""The items most worth a second look."""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.items.doubt import SETTLED, highest_first

REASONS = ("gold looks wrong", "tie", "best workers outvoted", "one answer", "low confidence")
"""An item gets the first of these that applies."""

_ALIKE = 0.75
"""Labels this similar back each other, such as two ratings one star apart out of five."""
_HIGH_DOUBT = 0.3
"""A label this doubtful is always queued, and one less doubtful may contradict gold."""
_MOST_DOUBTFUL_QUANTILE = 0.9
"""Where few labels are that doubtful, the most doubtful tenth is queued."""
_DECIMALS = 9
"""Numbers that agree this far differ only by the order of a sum."""


class Review(NamedTuple):
    """The queue, most useful first."""

    items: IntArray
    reasons: IntArray
    """Positions in `REASONS`."""
    doubt: FloatArray
    alternatives: IntArray
    """The code of the best-backed answer that is not the label, or -1."""


def review_queue(evidence: Evidence, doubt: FloatArray) -> Review:
    """Each item that has a reason, in the order of the chance that its label is wrong."""
    doubt_in_gold = _doubt_in_gold(evidence)
    doubt = np.maximum(doubt, doubt_in_gold)
    unsure = doubt > SETTLED
    high_doubt = min(_HIGH_DOUBT, float(np.quantile(doubt, _MOST_DOUBTFUL_QUANTILE)))
    applies = {
        "gold looks wrong": doubt_in_gold > 0,
        "tie": evidence.consensus.tied,
        "best workers outvoted": unsure & _best_workers_outvoted(evidence),
        "one answer": (evidence.annotations.answers_per_item == 1) & ~evidence.is_gold,
        "low confidence": unsure & (doubt >= high_doubt - 10**-_DECIMALS),
    }
    reasons = np.select([applies[reason] for reason in REASONS], range(len(REASONS)), -1)
    items = np.flatnonzero(reasons >= 0)
    items = items[highest_first(doubt[items])]
    return Review(items, reasons[items], doubt[items], _alternatives(evidence)[items])


def _doubt_in_gold(evidence: Evidence) -> FloatArray:
    """For each item whose held-out consensus clearly contradicts its gold, its confidence, or 0."""
    annotations, held_out = evidence.annotations, evidence.held_out
    doubt = np.zeros(annotations.item_count)
    if held_out is not None and (similarity := evidence.held_out_against_gold) is not None:
        is_sure = (held_out.confidence >= 1 - _HIGH_DOUBT) & ~held_out.tied
        has_several_answers = annotations.answers_per_item[evidence.is_gold] > 1
        contradicts = (similarity < _ALIKE) & is_sure & has_several_answers
        doubt[evidence.is_gold] = np.where(contradicts, held_out.confidence, 0)
    return doubt


def _best_workers_outvoted(evidence: Evidence) -> BoolArray:
    """For each item, whether an above-average dissenter is clearly better than every backer."""
    annotations, reliability = evidence.annotations, evidence.reliability
    starts, workers = annotations.offsets[:-1], annotations.workers
    backs = (evidence.votes_against_consensus >= _ALIKE)[evidence.votes.chosen]
    best_backer = np.maximum.reduceat(reliability.value[workers] * backs, starts)
    # Halfway to the low end of a 95% interval is about one standard error down.
    cautious = (reliability.value + reliability.low) / 2
    best_dissenter = np.maximum.reduceat(cautious[workers] * ~backs, starts)
    to_beat = np.maximum(best_backer, evidence.mean_reliability)
    return np.asarray((best_backer > 0) & (best_dissenter > to_beat))


def _alternatives(evidence: Evidence) -> IntArray:
    """For each item, the code of the best-backed answer other than its label, or -1."""
    votes, differs = evidence.votes, evidence.votes_against_consensus < 1
    backing = votes.sum_by_vote(evidence.reliability.value[evidence.annotations.workers])
    rivals = votes.best(np.where(differs, backing.round(_DECIMALS), -1))
    return np.where(differs[rivals], votes.values.codes[rivals], -1)
