"""A confusion matrix for each worker, fitted by expectation-maximisation.

A. P. Dawid and A. M. Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM
Algorithm", 1979.
"""

from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    FloatArray,
    Shape,
)
from aggregation_hub_plugins.choice.given import Given
from aggregation_hub_plugins.choice.one_coin import fit_one_coin
from aggregation_hub_plugins.choice.posterior import (
    softmax_in_columns,
    vote_shares,
    with_gold,
)

MAX_CELLS = 1 << 25
"""In all the matrices together, which then take 256 MiB."""
MAX_LABELS = 100
"""With more, a worker's matrix has far more cells than they have answers to fill."""
_SMOOTHING_RANGE = (1, 30)
"""For workers who differ greatly, and for workers whom the answers cannot tell apart."""
_SMOOTHING_SHARE = 0.1
"""Of what the moments suggest. The vote hides much of how the workers differ."""


class DawidSkene(BlockwiseAggregator[Choices]):
    """Learns which labels each worker confuses, and weighs their answers accordingly.

    A worker's weight is their accuracy under the model. With over 100 labels, or over 33 million
    cells in all the matrices, each worker gets one accuracy instead of a matrix.
    """

    name = "dawid_skene"

    smoothing: PositiveFloat | None = None
    """Imagined answers, like the crowd's, that are added to each row of a worker's matrix.

    By default from 1 to 30: the more alike the workers are, the more.
    """
    max_iterations: PositiveInt = 200
    """The most steps to take."""
    tolerance: NonNegativeFloat = 1e-4
    """Stop when a step moves less than this share of the answers between cells of the matrices."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        if not has_room_for_matrices(blocks.shape):
            return fit_one_coin(blocks, self.max_iterations, self.tolerance)
        indexed = blocks.map(_index, blocks.shape)
        counts = indexed.sum(_count, None)
        from_vote = _imagined_answers(counts)

        def maximize(counts: _Counts) -> _Model:
            if self.smoothing is None:
                return _maximize(counts, from_vote)
            return _maximize(counts, self.smoothing * counts.crowd)

        converged = False
        for _ in range(self.max_iterations):
            previous, counts = counts, indexed.sum(_count, maximize(counts))
            moved = np.abs(counts.answers - previous.answers).sum() / 2
            if converged := bool(moved < self.tolerance * blocks.shape.answer_count):
                break
        return indexed.map(_decide, maximize(counts), converged)


def has_room_for_matrices(shape: Shape, per_worker: int = 1) -> bool:
    """Whether confusion matrices for each worker are small enough to hold, and to learn."""
    labels = len(shape.labels)
    return labels <= MAX_LABELS and shape.worker_count * per_worker * labels**2 <= MAX_CELLS


class _Indexed(NamedTuple):
    block: Annotations[Choices]
    given: Given


class _Counts(NamedTuple):
    answers: FloatArray
    """Expected answers, by (worker, label given) and true label."""
    items: FloatArray
    """Expected items, by true label."""

    @property
    def matrices(self) -> FloatArray:
        """`answers`, by worker, label given and true label."""
        return self.answers.reshape(-1, len(self.items), len(self.items))

    @property
    def crowd(self) -> FloatArray:
        """The confusion matrix of all the workers together."""
        pooled = self.matrices.sum(axis=0) + 1 / len(self.items)
        return np.asarray(pooled / pooled.sum(axis=0))


class _Model(NamedTuple):
    log_confusion: FloatArray
    log_prior: FloatArray
    accuracy: FloatArray


def _index(block: Annotations[Choices], whole: Shape) -> _Indexed:
    cells = block.workers * len(block.values.labels) + block.values.codes
    return _Indexed(block, Given.of(block, cells, whole))


def _imagined_answers(by_vote: _Counts) -> FloatArray:
    """A Dirichlet prior for each worker's matrix, by the method of moments.

    Without it, the chance differences between like workers would be taken for real, and would grow
    from step to step until the result is worse than the vote.
    """
    crowd, answers = by_vote.crowd, by_vote.matrices.sum(axis=1)
    variance = (crowd * (1 - crowd)).sum(axis=0)
    # The vote shares an answer among the true labels, which steadies the counts by this much.
    draws = answers * np.diag(crowd)
    observed = ((by_vote.matrices - answers[:, None] * crowd) ** 2).sum()
    by_chance, at_most = (draws * variance).sum(), (answers**2 * variance).sum()
    if observed <= by_chance:
        return crowd * max(_SMOOTHING_RANGE)
    concentration = (at_most - by_chance) / (observed - by_chance)
    return crowd * float(np.clip(_SMOOTHING_SHARE * concentration, *_SMOOTHING_RANGE))


def _maximize(counts: _Counts, imagined: FloatArray) -> _Model:
    confusion = counts.matrices + imagined
    confusion /= np.einsum("wgt->wt", confusion)[:, None, :]
    prior = (counts.items + 1) / (counts.items + 1).sum()
    accuracy = np.einsum("wtt,t->w", confusion, prior)
    return _Model(np.log(confusion).reshape(-1, len(prior)), np.log(prior), accuracy)


def _expect(indexed: _Indexed, model: _Model) -> FloatArray:
    """The posterior, as labels by items."""
    scores = np.ascontiguousarray(indexed.given.by_item(model.log_confusion).T)
    scores += model.log_prior[:, None]
    return softmax_in_columns(scores)


def _count(indexed: _Indexed, model: _Model | None) -> _Counts:
    posterior = vote_shares(indexed.block).T if model is None else _expect(indexed, model)
    posterior = np.ascontiguousarray(posterior, indexed.given.dtype)
    with_gold(posterior.T, indexed.block)
    return _Counts(indexed.given.by_cell(posterior.T), posterior.sum(axis=1))


def _decide(indexed: _Indexed, model: _Model, converged: bool) -> Consensus[Choices]:
    posterior = np.ascontiguousarray(_expect(indexed, model).T)
    return Consensus.from_probabilities(
        indexed.block, posterior, model.accuracy, converged=converged
    )
