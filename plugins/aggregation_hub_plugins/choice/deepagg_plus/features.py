"""What the network sees. Each answer is left out of the statistics of its own worker."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.choice.deepagg_plus.layout import Layout
from aggregation_hub_plugins.choice.deepagg_plus.summaries import PRIOR_ANSWERS, WORKER_FEATURES
from aggregation_hub_plugins.choice.deepagg_plus.workers import WorkerModel
from aggregation_hub_plugins.choice.posterior import at_least

ANSWER_FEATURES = WORKER_FEATURES + 15
SLOT_FEATURES = 9

_EMPTY_SLOT = -40.0
"""A log-probability that rules a slot out, and is finite so that gradients stay finite."""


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


class _SlotTables(NamedTuple):
    """Each is slots by items."""

    prior: FloatArray
    log_prior: FloatArray
    is_other: FloatArray
    """1 in the slot that stands for all the labels without one of their own."""
    drift: FloatArray
    """`WorkerModel.drift`, compressed."""
    dissent: FloatArray
    """How far the second opinion is above the posterior."""


class _MatrixEvidence(NamedTuple):
    """What the confusion matrices say about each answer. It is all 0 without them."""

    by_worker: FloatArray
    by_crowd: FloatArray
    worker_margin: FloatArray
    """`by_worker` in the slot of the label given."""
    crowd_margin: FloatArray
    leaning: FloatArray


def describe(layout: Layout, posterior: FloatArray, model: WorkerModel) -> Features:
    """The features of one block for one step."""
    block, slots, dtype = layout.block, layout.slots, posterior.dtype
    chosen = (slots.chosen == np.arange(len(posterior))[:, None]).astype(dtype)
    right = posterior.take(layout.own)
    accuracy = _accuracy_without_answer(block.workers, right, model)
    # scipy's logit rounds otherwise in 32 bits, which would change what stored models give.
    logit = np.log(accuracy / (1 - accuracy))
    consulted = layout.opinion[:, 0].sum()  # 1 if there is a second opinion, or else 0.
    log_opinion = consulted * np.log(layout.opinion + 0.01)
    tables = _slot_tables(layout, posterior, model, consulted)
    evidence = _matrix_evidence(layout, posterior, model, tables.prior, chosen, accuracy)
    item_size = (np.log(np.minimum(block.answers_per_item, 50)) - 1.5).astype(dtype)
    with_agreeing, with_disagreeing, strongest = _redundancy(layout, model.correlation)

    of_answers = {
        "worker's accuracy": logit - 1,
        "chance of being right": 2 * right - 1,
        "agreement with the item's others": 2 * layout.agreement - 1,
        "answers on the item": item_size[block.items],
        "confidence in the item": 4 * posterior.max(axis=0)[block.items] - 3,
        "label's prior": tables.log_prior.take(layout.own) / 2 + 0.5,
        "label's drift": tables.drift.take(layout.own),
        "second opinion's dissent": tables.dissent.take(layout.own),
        "worker's leaning to the label": evidence.leaning,
        "evidence by the worker's matrix": evidence.worker_margin,
        "evidence by the crowd's matrix": evidence.crowd_margin,
        "strongest evidence against another label": (
            (evidence.by_worker * chosen - evidence.by_worker).max(axis=0) / 2
        ),
        "correlation with those who agree": with_agreeing,
        "correlation with those who disagree": with_disagreeing,
        "strongest correlation": strongest,
    }
    of_slots = {
        "share of the votes": 2 * layout.shares - 1,
        "has no vote": layout.shares == 0,
        "posterior": 2 * posterior - 1,
        "prior": tables.log_prior / 2 + 0.5,
        "answers on the item": item_size,
        "stands for the other labels": tables.is_other,
        "drift": tables.drift,
        "second opinion's dissent": tables.dissent,
        "second opinion": log_opinion / 2 + consulted,
    }
    answers = np.empty((ANSWER_FEATURES, len(block)), dtype)
    model.worker_features.take(block.workers, axis=1, out=answers[:WORKER_FEATURES], mode="clip")
    for row, feature in enumerate(of_answers.values(), WORKER_FEATURES):
        answers[row] = feature
    return Features(
        crowd=model.crowd_features,
        answers=answers,
        slots=np.array(np.broadcast_arrays(*of_slots.values()), dtype),
        log_odds=logit + float(np.log(slots.label_count - 1)),
        by_worker=evidence.by_worker,
        by_crowd=evidence.by_crowd,
        chosen=chosen,
        log_prior=tables.log_prior,
        log_opinion=log_opinion,
        empty=(tables.prior == 0) * dtype.type(_EMPTY_SLOT),
    )


def _accuracy_without_answer(
    workers: IntArray, right: FloatArray, model: WorkerModel
) -> FloatArray:
    """For each answer, its worker's accuracy on their other answers, shrunk toward the crowd's."""
    hits = model.right[workers] - right + PRIOR_ANSWERS * model.accuracy
    tries = model.answers[workers] + (PRIOR_ANSWERS - 1)
    return (hits / tries).clip(1e-3, 1 - 1e-3)


def _slot_tables(
    layout: Layout, posterior: FloatArray, model: WorkerModel, consulted: float
) -> _SlotTables:
    slots, for_no_label = layout.slots, posterior.dtype.type(0)
    prior = slots.spread(model.prior)
    is_other = np.zeros_like(posterior)
    if not slots.complete:
        is_other[-1] = 1
    return _SlotTables(
        prior=prior,
        log_prior=np.log(prior.clip(1e-4)),
        is_other=is_other,
        drift=np.arcsinh(3 * np.append(model.drift, for_no_label))[slots.labels],
        dissent=3 * (layout.opinion - consulted * posterior),
    )


def _matrix_evidence(
    layout: Layout,
    posterior: FloatArray,
    model: WorkerModel,
    prior: FloatArray,
    chosen: FloatArray,
    accuracy: FloatArray,
) -> _MatrixEvidence:
    """Each answer's likelihood under its worker's matrix, less that answer, and the crowd's."""
    if layout.cells is None:
        per_slot, per_answer = np.zeros_like(chosen), np.zeros_like(accuracy)
        return _MatrixEvidence(per_slot, per_slot, per_answer, per_answer, per_answer)
    block, labels, cells = layout.block, layout.slots.label_count, layout.cells.astype(np.intp)

    # The prior for a worker's matrix is the crowd's, rescaled to the worker's accuracy.
    crowd = _look_up(model.crowd_confusion, cells)
    when_right = accuracy / model.accuracy
    when_wrong = (1 - accuracy) / (1 - model.accuracy)
    # Tables of slots by answers are changed in place, to keep them in the cache.
    expected = chosen * (when_right - when_wrong)
    expected += when_wrong
    expected *= crowd
    expected.clip(0, 1, out=expected)
    prior_answers = 2 + min(labels, 30) / 2  # A longer row takes more answers to learn.

    this_answer = _look_up(posterior, block.items)
    own, total = _look_up(model.confusion, cells), _look_up(model.row_totals, cells)
    for counts in (own, total):
        counts -= this_answer
        at_least(0, counts)
    expected *= prior_answers
    own += expected
    total += prior_answers
    own /= total

    priors = prior[:, :1] if layout.slots.complete else _look_up(prior, block.items)
    by_worker, by_crowd = _against_prior(own, priors), _against_prior(crowd, priors)
    return _MatrixEvidence(
        by_worker=by_worker,
        by_crowd=by_crowd,
        worker_margin=np.einsum("sa,sa->a", by_worker, chosen),
        crowd_margin=np.einsum("sa,sa->a", by_crowd, chosen),
        leaning=model.leaning.take(block.workers * labels + block.values.codes),
    )


def _look_up(table: FloatArray, columns: IntArray) -> FloatArray:
    # The columns are always in range, and numpy's check of that would double the time.
    return table.take(columns, axis=-1, mode="clip")


def _against_prior(likelihood: FloatArray, prior: FloatArray) -> FloatArray:
    """The logarithm of how much likelier each slot makes the answer than it is overall.

    It takes the place of the likelihood. A prior that all answers share may be a single column.
    """
    likelihood /= np.einsum("sa,sa->a", likelihood, prior)
    likelihood += 1e-4
    return np.asarray(np.log(likelihood, out=likelihood))


def _redundancy(layout: Layout, correlation: FloatArray) -> FloatArray:
    """For each answer, its worker's error correlation with the item's other regulars.

    The rows are the sum over those who agree here, the sum over the rest, and the maximum.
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
