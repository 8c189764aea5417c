"""Enhanced Bayesian Classifier Combination (Li, Rubinstein and Cohn, ICML 2019)."""

from itertools import chain
from math import comb
from typing import NamedTuple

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
    Shape,
)
from aggregation_hub_plugins.choice.dawid_skene import has_room_for_matrices
from aggregation_hub_plugins.choice.given import Given
from aggregation_hub_plugins.choice.one_coin import fit_one_coin
from aggregation_hub_plugins.choice.posterior import (
    MIN_LOG_RATIO,
    at_least,
    softmax,
    vote_shares,
    with_gold,
)

_PRIOR_RIGHT, _PRIOR_WRONG = 4.0, 1.0
"""The Dirichlet prior on a worker's answers, which says that workers are better than chance."""
_PRIOR_SUBTYPE = 0.01
"""The Dirichlet prior on a class's subtypes. Far below 1, it empties those that are not needed."""
_MIN_CLASS_PRIOR = 1e-3
"""Keeps the Dirichlet prior on classes proper when a label has no votes."""
_RULED_OUT = 1e9
"""Taken off the log-score of each class that gold rules out."""


class EBCC(BlockwiseAggregator[Choices]):
    """Splits each class into hidden subtypes, which explains workers who err together.

    Each worker has answer probabilities for every subtype. The fit is mean-field variational
    inference from several starts, of which the best bound is kept. A worker's weight is their
    accuracy under the model. With too many labels, each worker gets one accuracy instead.
    """

    name = "ebcc"

    subtypes: PositiveInt = 10
    """How many subtypes each class may have."""
    starts: PositiveInt = 3
    """The first start splits classes by how much the workers agree, and the others at random."""
    max_iterations: PositiveInt = 500
    """The most steps to take from each start."""
    tolerance: NonNegativeFloat = 1e-5
    """Stop when a step changes the bound by less than this much for each answer."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        if not has_room_for_matrices(blocks.shape, self.subtypes):
            return fit_one_coin(blocks, self.max_iterations, self.tolerance)
        indexed = blocks.map(_index, blocks.shape)
        random = context.random()
        leanings = (self._draw_leanings(indexed, random) for _ in range(self.starts - 1))
        fits = [self._fit(indexed, leaning) for leaning in chain([None], leanings)]
        # Starts that reach the same bound, but for rounding, give way to the earliest.
        _, model, converged = max(fits, key=lambda fit: round(fit[0], 6))
        return indexed.map(_decide, model, converged)

    def _draw_leanings(
        self, indexed: Blocks["_Indexed"], random: np.random.Generator
    ) -> FloatArray:
        """A random pull of each (label given, worker) toward each subtype.

        It is a function of how often the worker gave each label, so that names play no part.
        """
        labels = len(indexed.shape.labels)
        said = indexed.sum(_said).reshape(labels, -1)
        phases = said.T @ random.normal(size=(labels, labels, self.subtypes))
        return np.asarray(np.sin(phases)).reshape(-1, self.subtypes)

    def _fit(
        self, indexed: Blocks["_Indexed"], leanings: FloatArray | None
    ) -> tuple[float, "_Model", bool]:
        """From one start: the evidence lower bound, the model, and whether it converged."""
        counts = indexed.sum(_start, self.subtypes, leanings)
        class_prior = counts.items.sum(axis=1) + _MIN_CLASS_PRIOR
        bound = -np.inf
        for _ in range(self.max_iterations):
            model = _update(counts, class_prior)
            earlier, counts = counts, indexed.sum(_step, model)
            previous, bound = bound, counts.log_evidence - model.divergence
            change = self._change(bound - previous, earlier, counts)
            if change < self.tolerance * indexed.shape.answer_count:
                return bound, model, True
        return bound, model, False

    def _change(self, gain: float, earlier: "_Counts", counts: "_Counts") -> float:
        """How far a step has moved the fit, given its gain in the bound."""
        return abs(gain)


class ClassesByEBCC(EBCC):
    """Stops once the classes have settled, though answers may still move between subtypes."""

    def _change(self, gain: float, earlier: "_Counts", counts: "_Counts") -> float:
        """The number of answers that a step has moved to another class."""
        by_subtype = (counts.answers - earlier.answers).reshape(-1, self.subtypes)
        return float(np.abs(np.einsum("cs->c", by_subtype)).sum() / 2)


class _Indexed(NamedTuple):
    block: Annotations[Choices]
    given: Given
    """Its cells are by label given, and then by worker."""


class _Counts(NamedTuple):
    answers: FloatArray
    """Expected answers, by (label given, worker) and (class, subtype)."""
    items: FloatArray
    """Expected items, by class and subtype."""
    log_evidence: float


class _Model(NamedTuple):
    log_answer: FloatArray
    log_prior: FloatArray
    divergence: float
    """Of all the Dirichlet posteriors from their priors: the bound's other half."""
    accuracy: FloatArray


def _index(block: Annotations[Choices], whole: Shape) -> _Indexed:
    cells = block.values.codes * block.worker_count + block.workers
    return _Indexed(block, Given.of(block, cells, whole))


def _count(indexed: _Indexed, posterior: FloatArray, log_evidence: float) -> _Counts:
    """The expected counts under a posterior, which is by class, subtype and item."""
    answers = indexed.given.by_cell(posterior.reshape(-1, indexed.block.item_count).T)
    return _Counts(answers.astype(float), posterior.sum(axis=2).astype(float), log_evidence)


def _said(indexed: _Indexed) -> FloatArray:
    return np.asarray(indexed.given.items_by_cells.sum(axis=0), dtype=float)


def _start(indexed: _Indexed, subtypes: int, leanings: FloatArray | None) -> _Counts:
    """The first counts: classes by the vote shares, each split into its subtypes."""
    shares = with_gold(vote_shares(indexed.block), indexed.block).T
    split: FloatArray
    if leanings is None:
        # A binomial in the vote share, so that clear and contested items start apart.
        last = subtypes - 1
        split = np.stack(
            [comb(last, m) * shares**m * (1 - shares) ** (last - m) for m in range(subtypes)],
            axis=1,
        )
    else:
        pulls = indexed.given.by_item(leanings) / np.sqrt(indexed.block.answers_per_item)[:, None]
        split = softmax(pulls).T
    return _count(indexed, shares[:, None] * split, 0.0)


def _scores(indexed: _Indexed, model: _Model) -> FloatArray:
    """The unnormalised log-posterior, by class, subtype and item."""
    by_item = indexed.given.by_item(model.log_answer)
    scores: FloatArray = np.ascontiguousarray(by_item.T).reshape(*model.log_prior.shape, -1)
    scores += model.log_prior[:, :, None].astype(scores.dtype)
    return scores


def _normalize(scores: FloatArray) -> tuple[FloatArray, float]:
    """The posterior, in place of the scores, and the logarithm of the evidence."""
    best = scores.max(axis=(0, 1))
    scores -= best
    np.exp(at_least(MIN_LOG_RATIO, scores), out=scores)
    totals = scores.sum(axis=(0, 1))
    scores /= totals
    return scores, float((best + np.log(totals)).sum(dtype=float))


def _step(indexed: _Indexed, model: _Model) -> _Counts:
    scores, gold = _scores(indexed, model), indexed.block.known
    against_gold = np.arange(len(scores))[:, None, None] != gold.values.codes
    scores[:, :, gold.items] -= _RULED_OUT * against_gold
    return _count(indexed, *_normalize(scores))


def _dirichlet(counts: FloatArray, prior: FloatArray) -> tuple[FloatArray, float]:
    """For Dirichlets along the first axis: the expected logarithms, and the total divergence."""
    from scipy.special import digamma, gammaln

    posterior = counts + prior
    expected = digamma(posterior) - digamma(posterior.sum(axis=0))
    divergence = gammaln(posterior.sum(axis=0)) - gammaln(prior.sum(axis=0))
    divergence += (counts * expected - gammaln(posterior) + gammaln(prior)).sum(axis=0)
    return expected, float(divergence.sum())


def _update(counts: _Counts, class_prior: FloatArray) -> _Model:
    """The Dirichlet posteriors of the answers, the subtypes and the classes, given the counts."""
    labels, subtypes = counts.items.shape
    answers = counts.answers.reshape(labels, -1, labels, subtypes)
    answer_prior = np.where(np.eye(labels), _PRIOR_RIGHT, _PRIOR_WRONG)[:, None, :, None]
    log_answer, of_answers = _dirichlet(answers, answer_prior)
    log_subtype, of_subtypes = _dirichlet(counts.items.T, np.full((subtypes, 1), _PRIOR_SUBTYPE))
    log_class, of_classes = _dirichlet(counts.items.sum(axis=1), class_prior)
    return _Model(
        log_answer.reshape(counts.answers.shape),
        (log_subtype + log_class).T,
        of_answers + of_subtypes + of_classes,
        np.einsum("kwkm->w", answers) / np.einsum("gwkm->w", answers),
    )


def _decide(indexed: _Indexed, model: _Model, converged: bool) -> Consensus[Choices]:
    posterior = _normalize(_scores(indexed, model))[0].sum(axis=1, dtype=float).T
    return Consensus.from_probabilities(
        indexed.block, posterior, model.accuracy, converged=converged
    )
