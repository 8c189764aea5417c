"""What a posterior says about the workers: sums over a block, and a model from all the sums."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import FloatArray, Shape
from aggregation_hub_plugins.choice.deepagg_plus.layout import Census, Layout, matrix_side

WORKER_FEATURES = 9
CROWD_FEATURES = 18


class Sums(NamedTuple):
    """Expectations under the posterior. The first three are by worker."""

    right: FloatArray
    wrong_with_others: FloatArray
    ease: FloatArray
    """The posterior's confidence in the items that the worker answered."""
    items: FloatArray
    """By label."""
    with_opinion: FloatArray
    """The overlap of the second opinion with 1, with the posterior, and with the votes."""
    confusion: FloatArray
    """By worker, true label and label given, flattened. Empty if there is no room for it."""
    pairs: FloatArray
    """For each two regulars, their shared items, and the products and squares of their luck."""


@dataclass(frozen=True, eq=False)
class WorkerModel:
    """The tables from which each answer's features are looked up."""

    answers: FloatArray
    right: FloatArray
    accuracy: float
    prior: FloatArray
    drift: FloatArray
    """By label: the logarithm of how much more of it the posterior has than the answers."""
    confusion: FloatArray
    """Flattened as `Layout.cells` expects, like the next two."""
    row_totals: FloatArray
    crowd_confusion: FloatArray
    leaning: FloatArray
    """By worker and label: the logarithm of how much more often than the crowd they give it."""
    correlation: FloatArray
    """Between the errors of each two regulars."""
    worker_features: FloatArray
    crowd_features: FloatArray


def sum_block(layout: Layout, posterior: FloatArray) -> Sums:
    """One block's part of the sums."""
    block, side = layout.block, matrix_side(layout.slots.label_count)
    right = posterior.take(layout.own)
    confusion: Any = np.empty(0)
    if layout.cells is not None:
        at_answers = posterior.take(block.items, axis=1).ravel()
        confusion = np.bincount(layout.cells.ravel(), at_answers, block.worker_count * side**2)
    return Sums(
        block.sum_by_worker(right),
        block.sum_by_worker((1 - right) * layout.agreement),
        block.sum_by_worker(posterior.max(axis=0)[block.items]),
        np.bincount(layout.slots.labels.ravel(), posterior.ravel(), side).astype(float),
        np.array(
            [
                layout.opinion.sum(),
                np.vdot(layout.opinion, posterior),
                np.vdot(layout.opinion, layout.shares),
            ],
            float,
        ),
        confusion,
        _pair_sums(layout, posterior),
    )


def _pair_sums(layout: Layout, posterior: FloatArray) -> FloatArray:
    """Moments of being right, for each two regulars on the items that both answered.

    They are kept apart by slot, since two workers who are both weak on one class are independent.
    """
    count, (rows, seats) = layout.regular_count, layout.regular_at
    slots, items = layout.slots, layout.block.items[layout.regular]
    sums = np.zeros((3, len(posterior) if slots.complete else 1, count, count))
    if not len(rows):
        return sums
    present = np.zeros((rows[-1] + 1, count), posterior.dtype)
    present[rows, seats] = 1
    chosen = np.full(present.shape, -1, np.int8)
    chosen[rows, seats] = slots.chosen[layout.regular]
    chances = posterior[:, items[np.flatnonzero(np.diff(rows, prepend=-1))]]
    for slot, chance in enumerate(chances):
        right = (chosen == slot).astype(posterior.dtype)
        weighted = right.T * chance
        stratum = slot if slots.complete else 0
        sums[:, stratum] += [(present.T * chance) @ present, weighted @ present, weighted @ right]
    return sums


def _correlation(pairs: FloatArray) -> FloatArray:
    shared, right, both = pairs
    shared = shared + 1e-6
    covariance = (both - right * right.transpose(0, 2, 1) / shared).sum(axis=0)
    variance = (right - right**2 / shared).sum(axis=0).clip(0)
    correlation: FloatArray = covariance / (np.sqrt(variance * variance.T) + 3)
    np.fill_diagonal(correlation, 0)
    return correlation


def build_model(sums: Sums, census: Census, shape: Shape, step: int, dtype: Any) -> WorkerModel:
    """Turns the sums of all blocks into the tables for the next step."""
    labels, side = len(shape.labels), matrix_side(len(shape.labels))
    answers, total = census.answers, shape.answer_count
    accuracy = (sums.right.sum() + 1) / (total + 2)
    prior = (sums.items[:labels] + 1) / (sums.items[:labels] + 1).sum()
    frequency = (census.said + 0.5) / (census.said + 0.5).sum()
    agreement = (census.agreement.sum() + 0.5) / (census.overlapping.sum() + 1)
    correlation = _correlation(sums.pairs)

    row_totals = crowd_confusion = leaning = np.empty(0)
    informative = lopsided = np.zeros(len(answers))
    patterned = 0.0
    if len(sums.confusion):
        confusion = sums.confusion.reshape(-1, side, side)
        even = np.where(np.eye(side), accuracy, (1 - accuracy) / (side - 1))
        counts = confusion.sum(axis=0)
        crowd = (counts + side * even) / (counts.sum(axis=1, keepdims=True) + side)
        rows = np.einsum("wtg->wt", confusion)
        said = np.einsum("wtg->wg", confusion)[:, :labels]
        habits = (said + 3 * frequency) / (answers[:, None] + 3)
        leaning = np.log(habits / frequency)
        lopsided = np.einsum("wg,wg->w", habits, leaning)
        by_chance = np.einsum("wg,wg->w", said, rows[:, :labels]) / answers
        informative = (sums.right - by_chance) / (answers - by_chance + 2)
        patterned = float((counts * np.log(crowd / even)).sum() / total)
        row_totals = np.repeat(rows.ravel(), side)
        crowd_confusion = np.tile(crowd.ravel(), len(answers))

    skill = (sums.right + 3 * accuracy) / (answers + 3)
    worker_features = [
        1 / np.sqrt(answers),
        answers / shape.item_count,
        2 * ((census.agreement + 3 * agreement) / (census.overlapping + 3) - agreement),
        2 * (sums.wrong_with_others + 0.2) / (answers - sums.right + 1),
        4 * (sums.ease - answers * sums.ease.sum() / total) / (answers + 3),
        2 * informative - 1,
        np.sqrt(lopsided.clip(0) + 0.01),
        4 * (census.right_on_gold - skill * census.on_gold) / (census.on_gold + 5),
        census.on_gold / (census.on_gold + 10),
    ]
    consulted, with_posterior, with_votes = sums.with_opinion / shape.item_count
    chance = frequency @ frequency
    overlaps = sums.pairs[0].sum(axis=0) * (1 - np.eye(len(correlation)))
    crowd_features = [
        2 / (step + 1) - 1,
        np.log(min(labels, 200)) / 2 - 1,
        4 * (accuracy - 0.75),
        2 * (agreement - chance) / (1.01 - chance) - 1,
        2 * chance - 1,
        2 * prior @ prior - 1,
        min(census.log_overlap / shape.item_count, 3.5) - 1.5,
        np.log(min(total**2 / float(answers @ answers), 200)) / 2 - 1,
        np.log(min(shape.item_count, 1500)) / 2 - 2.5,
        5 * (sums.ease.sum() / total - 0.8),
        8 * np.sqrt((skill - accuracy) ** 2 @ answers / total + 1e-4) - 1,
        3 * np.sqrt(max(patterned, 0) + 0.01) - 1,
        5 * (correlation * overlaps).sum() / (overlaps.sum() + 1),
        float(not len(sums.confusion)),
        3 * np.abs(prior - frequency).sum() - 0.5,
        consulted,
        5 * (with_posterior - 0.8 * consulted),
        5 * (with_votes - 0.7 * consulted),
    ]
    return WorkerModel(
        answers.astype(dtype),
        sums.right.astype(dtype),
        float(accuracy),
        prior.astype(dtype),
        np.log(prior / frequency).astype(dtype),
        sums.confusion.astype(dtype),
        row_totals.astype(dtype),
        crowd_confusion.astype(dtype),
        leaning.astype(dtype),
        correlation.astype(dtype),
        np.array(worker_features, dtype),
        np.array(crowd_features, dtype),
    )
