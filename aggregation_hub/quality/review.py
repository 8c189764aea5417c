"""The items most worth a second look."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.model import Consensus
from aggregation_hub.quality.doubt import SETTLED, highest_first
from aggregation_hub.quality.intervals import Estimate
from aggregation_hub.quality.peers import Peers

REASONS = ("gold looks wrong", "tie", "best workers outvoted", "one answer", "low confidence")
"""An item gets the first of these that applies."""

_ALIKE = 0.75
_LOW_CONFIDENCE = 0.3


class Review(NamedTuple):
    """The queue, most useful first."""

    items: IntArray
    reasons: IntArray
    """Positions in `REASONS`."""
    doubt: FloatArray
    alternatives: IntArray
    """The code of the best-backed answer that is not the label, or -1."""


def review_queue(
    peers: Peers,
    consensus: Consensus[Any],
    held_out: Consensus[Any] | None,
    reliability: Estimate,
    doubt: FloatArray,
) -> Review:
    """Each item that has a reason, in the order of the chance that its label is wrong."""
    annotations, votes = peers.annotations, peers.votes
    answers, gold = annotations.answers_per_item, annotations.gold
    similarity = votes.values.similarity(consensus.values.take(votes.groups))
    backing = votes.sum_by_vote(reliability.value[annotations.workers])

    wrong_gold, doubt = np.zeros(len(answers), dtype=bool), doubt.copy()
    if held_out is not None and len(gold):
        against = (gold.values.similarity(held_out.values) < _ALIKE) & ~held_out.tied
        against &= (held_out.confidence >= 1 - _LOW_CONFIDENCE) & (answers[gold.items] > 1)
        wrong_gold[gold.items[against]] = True
        doubt[gold.items[against]] = held_out.confidence[against]
    unsure = doubt > SETTLED
    single = answers == 1
    single[gold.items] = False
    applies = [
        wrong_gold,
        consensus.tied,
        unsure & _best_outvoted(peers, similarity >= _ALIKE, reliability),
        single,
        unsure & (doubt >= min(_LOW_CONFIDENCE, float(np.quantile(doubt, 0.9))) - 1e-9),
    ]
    reasons = np.select(applies, range(len(REASONS)), -1)
    items = np.flatnonzero(reasons >= 0)
    items = items[highest_first(doubt[items])]
    rivals = votes.best(np.where(similarity < 1, backing.round(9), -1))[items]
    alternatives = np.where(similarity[rivals] < 1, votes.values.codes[rivals], -1)
    return Review(items, reasons[items], doubt[items], alternatives)


def _best_outvoted(peers: Peers, backs: BoolArray, reliability: Estimate) -> BoolArray:
    """Items where an above-average worker is against, and clearly better than everyone for."""
    annotations, backs = peers.annotations, backs[peers.votes.chosen]
    starts, workers = annotations.offsets[:-1], annotations.workers
    best_for = np.maximum.reduceat(reliability.value[workers] * backs, starts)
    less_one_error = (reliability.value + reliability.low) / 2
    best_against = np.maximum.reduceat(less_one_error[workers] * ~backs, starts)
    average = np.average(reliability.value, weights=annotations.answers_per_worker)
    return np.asarray((best_for > 0) & (best_against > np.maximum(best_for, average)))
