"""The weighted vote on any kind."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    FloatArray,
    Values,
)
from aggregation_hub_plugins.fallback.medoids import Candidates, find_candidates
from aggregation_hub_plugins.numerics.agreement import confirm

_ROUNDS = 10
"""How often workers are weighed again. Weights change little after the first few rounds."""
_PRIOR_ANSWERS = 3
"""Each worker starts with this many answers of usual error, so that luck cannot earn much."""
_SMALLEST_ERROR = 1e-6
"""Keeps weights finite when everyone agrees."""


class Auto(BlockwiseAggregator[Values[Any]]):
    """For a kind with no method of its own: picks the answer most like those of trusted workers.

    A worker's error is their answers' mean distance, 1 less the similarity, from the weighted
    answers of the others, or from the gold. Their weight is the inverse square of that error, as
    for measurements of unequal precision, and is 1 for a worker with the usual error.
    """

    name = "auto"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Any]], context: Context
    ) -> Blocks[Consensus[Any]]:
        candidates = find_candidates(blocks)
        with_gold_errors = candidates.zip(blocks.map(_errors_against_gold))
        weights: FloatArray = np.ones(blocks.shape.worker_count)
        for _ in range(_ROUNDS):
            weights = _worker_weights(with_gold_errors.sum(_sum_errors, weights))
        return confirm(blocks, candidates.map(Candidates.medoids, weights))


class _Errors(NamedTuple):
    """For each worker, the sum of the errors that could be measured, and their number."""

    total: FloatArray
    measured: FloatArray


def _sum_errors(both: tuple[Candidates, FloatArray], weights: FloatArray) -> _Errors:
    candidates, gold_errors = both
    block = candidates.block
    errors = np.where(
        np.isnan(gold_errors), _errors_against_peers(candidates, weights), gold_errors
    )
    is_known = ~np.isnan(errors)
    errors = np.where(is_known, np.maximum(errors, _SMALLEST_ERROR), 0.0)
    return _Errors(block.sum_by_worker(errors), block.sum_by_worker(is_known))


def _errors_against_gold(annotations: Annotations[Any]) -> FloatArray:
    """Each answer's distance from its item's gold label, or NaN where there is none."""
    gold, errors = annotations.known, np.full(len(annotations), np.nan)
    if len(gold):
        rows = np.flatnonzero(np.isin(annotations.items, gold.items))
        truth = gold.values.take(np.searchsorted(gold.items, annotations.items[rows]))
        errors[rows] = 1 - annotations.values.take(rows).similarity(truth)
    return errors


def _errors_against_peers(candidates: Candidates, weights: FloatArray) -> FloatArray:
    """Each answer's weighted mean distance from the item's other answers, or NaN if it is alone.

    Leaving the answer itself out keeps a trusted worker from confirming themselves.
    """
    annotations = candidates.block
    own = weights[annotations.workers]
    own_support = own * candidates.similarity.diagonal()[candidates.of_answer]
    peer_support = candidates.support(own)[candidates.of_answer] - own_support
    peer_weight = annotations.sum_by_item(own)[annotations.items] - own
    has_peers = annotations.answers_per_item[annotations.items] > 1
    unknown = np.full(len(annotations), np.nan)
    return np.asarray(1 - np.divide(peer_support, peer_weight, out=unknown, where=has_peers))


def _worker_weights(errors: _Errors) -> FloatArray:
    """Each worker's precision, relative to that of a worker with the usual error."""
    if not errors.measured.any():
        return np.ones(len(errors.measured))
    usual = errors.total.sum() / errors.measured.sum()
    mean_errors = (errors.total + _PRIOR_ANSWERS * usual) / (errors.measured + _PRIOR_ANSWERS)
    return np.asarray((usual / mean_errors) ** 2)
