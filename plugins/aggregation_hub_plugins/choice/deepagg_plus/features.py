"""What the network sees. Each answer is left out of the statistics of its own worker."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.choice.deepagg_plus.layout import Layout
from aggregation_hub_plugins.choice.deepagg_plus.workers import WORKER_FEATURES, WorkerModel
from aggregation_hub_plugins.choice.posterior import at_least

ANSWER_FEATURES = WORKER_FEATURES + 15
SLOT_FEATURES = 9

_EMPTY_SLOT = -40.0


class Features(NamedTuple):
    """numpy arrays, or in training the same as tensors. No label's identity is among them."""

    crowd: Any
    answers: Any
    """Features by answers."""
    slots: Any
    """Features by slots by items."""
    log_odds: Any
    """For each answer, its evidence under a model with one accuracy per worker."""
    by_worker: Any
    """Slots by answers: the answer's log-likelihood under its worker's confusion matrix."""
    by_crowd: Any
    """The same under the crowd's matrix."""
    chosen: Any
    """Slots by answers: 1 in the slot of the label given."""
    log_prior: Any
    """Slots by items."""
    log_opinion: Any
    """Slots by items: the second opinion, softened."""
    empty: Any
    """Slots by items: far below 0 where the slot holds no label, and 0 elsewhere."""


def describe(layout: Layout, posterior: FloatArray, model: WorkerModel) -> Features:
    """The features of one block for one step."""
    block, slots, dtype = layout.block, layout.slots, posterior.dtype
    items, workers, labels = block.items, block.workers, slots.label_count
    chosen = (slots.chosen == np.arange(len(posterior))[:, None]).astype(dtype)
    right = posterior.take(layout.own)
    accuracy = (model.right[workers] - right + 3 * model.accuracy) / (model.answers[workers] + 2)
    accuracy = accuracy.clip(1e-3, 1 - 1e-3)
    logit = np.log(accuracy / (1 - accuracy))

    prior = np.append(model.prior, dtype.type(0))[slots.labels]
    is_other = np.zeros_like(posterior)
    if not slots.complete:
        prior[-1], is_other[-1] = (1 - prior.sum(axis=0)).clip(1e-3), 1
    log_prior = np.log(prior.clip(1e-4))
    drift = np.arcsinh(3 * np.append(model.drift, dtype.type(0)))[slots.labels]
    consulted = layout.opinion[:, 0].sum()
    dissent = 3 * (layout.opinion - consulted * posterior)
    log_opinion = consulted * np.log(layout.opinion + 0.01)

    by_worker = by_crowd = np.zeros_like(chosen)
    leaning = worker_margin = crowd_margin = np.zeros_like(right)
    if layout.cells is not None:
        cells = layout.cells.astype(np.intp)
        crowd = _look_up(model.crowd_confusion, cells)
        when_wrong = (1 - accuracy) / (1 - model.accuracy)
        expected = crowd * (when_wrong + chosen * (accuracy / model.accuracy - when_wrong))
        strength, itself = 2 + min(labels, 30) / 2, _look_up(posterior, items)
        own = at_least(0, _look_up(model.confusion, cells) - itself) + strength * expected.clip(
            0, 1
        )
        own /= at_least(0, _look_up(model.row_totals, cells) - itself) + strength
        priors = _look_up(prior, items)
        by_worker, by_crowd = _against_prior(own, priors), _against_prior(crowd, priors)
        worker_margin, crowd_margin = (
            np.einsum("sa,sa->a", each, chosen) for each in (by_worker, by_crowd)
        )
        leaning = model.leaning.take(workers * labels + block.values.codes)

    crowded = (np.log(np.minimum(block.answers_per_item, 50)) - 1.5).astype(dtype)
    answers = np.empty((ANSWER_FEATURES, len(block)), dtype)
    model.worker_features.take(workers, axis=1, out=answers[:WORKER_FEATURES], mode="clip")
    own_features = (
        logit - 1,
        2 * right - 1,
        2 * layout.agreement - 1,
        crowded[items],
        4 * posterior.max(axis=0)[items] - 3,
        log_prior.take(layout.own) / 2 + 0.5,
        drift.take(layout.own),
        dissent.take(layout.own),
        leaning,
        worker_margin,
        crowd_margin,
        (by_worker * chosen - by_worker).max(axis=0) / 2,
        *_redundancy(layout, model.correlation),
    )
    for row, feature in enumerate(own_features, WORKER_FEATURES):
        answers[row] = feature
    per_slot = np.broadcast_arrays(
        2 * layout.shares - 1,
        layout.shares == 0,
        2 * posterior - 1,
        log_prior / 2 + 0.5,
        crowded,
        is_other,
        drift,
        dissent,
        log_opinion / 2 + consulted,
    )
    return Features(
        model.crowd_features,
        answers,
        np.array(per_slot, dtype),
        logit + float(np.log(labels - 1)),
        by_worker,
        by_crowd,
        chosen,
        log_prior,
        log_opinion,
        (prior == 0) * dtype.type(_EMPTY_SLOT),
    )


def _look_up(table: FloatArray, columns: IntArray) -> FloatArray:
    # The columns are always in range, and numpy's check of that would double the time.
    return table.take(columns, axis=-1, mode="clip")


def _against_prior(likelihood: FloatArray, prior: FloatArray) -> FloatArray:
    """The logarithm of how much likelier each slot makes the answer than it is overall."""
    return np.asarray(np.log(likelihood / np.einsum("sa,sa->a", likelihood, prior) + 1e-4))


def _redundancy(layout: Layout, correlation: FloatArray) -> FloatArray:
    """For each answer, how much its worker errs together with those who answered beside it.

    The rows are the correlation with those who agree here, with those who don't, and the strongest.
    """
    redundancy = np.zeros((3, len(layout.block)), correlation.dtype)
    rows, seats = layout.regular_at
    if len(rows):
        chosen = np.full((layout.regular_count, rows[-1] + 1), -1, np.int8)
        chosen[seats, rows] = own = layout.slots.chosen[layout.regular]
        beside = chosen.take(rows, axis=1)
        with_each = correlation.take(seats, axis=1) * (beside >= 0)
        agreeing = (with_each * (beside == own)).sum(axis=0)
        sums = [agreeing, with_each.sum(axis=0) - agreeing, 2 * with_each.max(axis=0)]
        redundancy[:, layout.regular] = np.arcsinh(2 * np.array(sums))
    return redundancy
