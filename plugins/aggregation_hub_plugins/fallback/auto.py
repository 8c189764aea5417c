"""The weighted vote on any kind."""

from typing import Any

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Values
from aggregation_hub_plugins.fallback.medoids import Candidates
from aggregation_hub_plugins.numerics.agreement import confirmed

_ROUNDS = 10
"""How often workers are weighed again. Weights change little after the first few rounds."""
_PRIOR_ANSWERS = 3
"""Each worker starts with this many answers of usual error, so that luck cannot earn much."""
_SMALLEST_ERROR = 1e-6
"""Keeps weights finite when everyone agrees."""


class Auto(Aggregator[Values[Any]]):
    """For a kind with no method of its own: picks the answer most like those of trusted workers.

    A worker's error is their answers' mean distance, 1 less the similarity, from the weighted
    answers of the others, or from the gold. Their weight is the inverse square of that error, as
    for measurements of unequal precision, and is 1 for a worker with the usual error.
    """

    name = "auto"

    def aggregate(self, annotations: Annotations[Any], context: Context) -> Consensus[Any]:
        candidates = Candidates.of(annotations)
        gold_errors = _errors_against_gold(annotations)
        weights: FloatArray = np.ones(annotations.worker_count)
        for _ in range(_ROUNDS):
            peer_errors = _errors_against_peers(annotations, candidates, weights)
            errors = np.where(np.isnan(gold_errors), peer_errors, gold_errors)
            weights = _worker_weights(annotations, errors)
        winners, agreement, tied = candidates.medoids(weights[annotations.workers])
        labels = annotations.values.with_codes(candidates.codes[winners])
        return Consensus(labels, confirmed(annotations, agreement), tied, weights)


def _errors_against_gold(annotations: Annotations[Any]) -> FloatArray:
    """Each answer's distance from its item's gold label, or NaN where there is none."""
    gold, errors = annotations.known, np.full(len(annotations), np.nan)
    if len(gold):
        rows = np.flatnonzero(np.isin(annotations.items, gold.items))
        truth = gold.values.take(np.searchsorted(gold.items, annotations.items[rows]))
        errors[rows] = 1 - annotations.values.take(rows).similarity(truth)
    return errors


def _errors_against_peers(
    annotations: Annotations[Any], candidates: Candidates, weights: FloatArray
) -> FloatArray:
    """Each answer's weighted mean distance from the item's other answers, or NaN if it is alone.

    Leaving the answer itself out keeps a trusted worker from confirming themselves.
    """
    own = weights[annotations.workers]
    own_support = own * candidates.similarity.diagonal()[candidates.of_answer]
    peer_support = candidates.support(own)[candidates.of_answer] - own_support
    peer_weight = annotations.sum_by_item(own)[annotations.items] - own
    has_peers = annotations.answers_per_item[annotations.items] > 1
    unknown = np.full(len(annotations), np.nan)
    return np.asarray(1 - np.divide(peer_support, peer_weight, out=unknown, where=has_peers))


def _worker_weights(annotations: Annotations[Any], errors: FloatArray) -> FloatArray:
    """Each worker's precision, relative to that of a worker with the usual error."""
    is_known = ~np.isnan(errors)
    if not is_known.any():
        return np.ones(annotations.worker_count)
    errors = np.where(is_known, np.maximum(errors, _SMALLEST_ERROR), 0.0)
    usual = errors[is_known].mean()
    total = annotations.sum_by_worker(errors) + _PRIOR_ANSWERS * usual
    mean_errors = total / (annotations.sum_by_worker(is_known) + _PRIOR_ANSWERS)
    return np.asarray((usual / mean_errors) ** 2)
