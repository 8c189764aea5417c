"""Bayesian Weighted Average (Li, Rubinstein and Cohn, WWW 2019)."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    FloatArray,
)
from aggregation_hub_plugins.choice.slots import Slots

_PRIOR_ANSWERS = 15.0
"""Each worker starts with this many answers at the crowd's error."""
_MIN_PRIOR_ERROR = 1e-6
"""Keeps precisions finite when all workers agree."""


class BWA(BlockwiseAggregator[Choices]):
    """Averages each label's votes, weighting workers by how little they stray from the average.

    A worker's weight is that precision, as a mean over their answers. With over 12 labels, those
    that nobody gave an item count as 0 there.
    """

    name = "bwa"

    max_iterations: PositiveInt = 200
    """The most steps to take."""
    tolerance: NonNegativeFloat = 1e-4
    """Stop when a step changes the workers' squared errors by less than this share."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        shape, labels = blocks.shape, len(blocks.shape.labels)
        indexed = blocks.map(_index)
        said = indexed.sum(_said)
        answers = said.sum(axis=1, keepdims=True)
        errors, totals = indexed.sum(_errors, None)
        # Against the vote shares z, the squared errors add up to the sum of z (1 - z).
        spread = errors.sum() / (shape.answer_count * labels)
        # z (1 - z) is at most 1/4. It is rescaled to reach the error rate of guessing there.
        prior_error = max(_PRIOR_ANSWERS * 4 * (1 - 1 / labels) * spread, _MIN_PRIOR_ERROR)
        converged = False
        for _ in range(self.max_iterations):
            precision = (_PRIOR_ANSWERS + answers) / (prior_error + errors)
            model = _Model(precision, mean=totals / shape.item_count)
            previous, (errors, totals) = errors, indexed.sum(_errors, model)
            if converged := bool(np.abs(errors - previous).sum() <= self.tolerance * errors.sum()):
                break
        weights = (model.precision * said).sum(axis=1) / answers[:, 0]
        return indexed.map(_decide, model, weights, converged)


class _Indexed(NamedTuple):
    slots: Slots
    asked: Any
    """Sparse: (slot, item) by (worker, label), with a 1 where the worker answered the item."""
    said: Any
    """The part of `asked` where the worker gave that label."""


class _Model(NamedTuple):
    precision: FloatArray
    """By worker and label. As everywhere here, a last label stands for those without a slot."""
    mean: FloatArray


def _index(block: Annotations[Choices]) -> _Indexed:
    from scipy import sparse

    slots = Slots.of(block)
    labels = slots.labels[:, block.items]
    rows = np.arange(len(labels))[:, None] * block.item_count + block.items
    columns = block.workers * (slots.label_count + 1) + labels
    shape = (slots.labels.size, block.worker_count * (slots.label_count + 1))
    asked, said = (
        sparse.csr_array((np.ones(mask.sum()), (rows[mask], columns[mask])), shape)
        for mask in (labels < slots.label_count, labels == block.values.codes)
    )
    return _Indexed(slots, asked, said)


def _said(indexed: _Indexed) -> FloatArray:
    return np.asarray(indexed.said.sum(axis=0)).reshape(indexed.slots.block.worker_count, -1)


def _estimate(indexed: _Indexed, model: _Model | None) -> FloatArray:
    """Slots by items: the precision-weighted mean of the votes, or the plain one at the start."""
    slots = indexed.slots
    if model is None:
        return (
            np.where(slots.labels < slots.label_count, slots.votes(), 0)
            / slots.block.answers_per_item
        )
    precision = model.precision.ravel()
    voted = model.mean[slots.labels].ravel() + indexed.said @ precision
    return np.asarray(voted / (1 + indexed.asked @ precision)).reshape(slots.labels.shape)


def _errors(indexed: _Indexed, model: _Model | None) -> tuple[FloatArray, FloatArray]:
    """The squared error of each worker on each label, and each label's total estimate."""
    slots = indexed.slots
    estimate = slots.with_gold(_estimate(indexed, model)).ravel()
    errors = indexed.asked.T @ estimate**2 + indexed.said.T @ (1 - 2 * estimate)
    totals = np.append(np.bincount(slots.labels.ravel(), estimate, slots.label_count + 1)[:-1], 0)
    return errors.reshape(slots.block.worker_count, -1), totals


def _decide(
    indexed: _Indexed, model: _Model, weights: FloatArray, converged: bool
) -> Consensus[Choices]:
    estimate = _estimate(indexed, model)
    return indexed.slots.decide(estimate / estimate.sum(axis=0), weights, converged=converged)
