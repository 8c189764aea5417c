"""The model of the workers that a posterior implies: the counterpart of EM's M-step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aggregation_hub import FloatArray, Shape
from aggregation_hub_plugins.choice.deepagg_plus.layout import Census, matrix_side
from aggregation_hub_plugins.choice.deepagg_plus.summaries import (
    PRIOR_ANSWERS,
    Confusions,
    Crowd,
    summarize_crowd,
    summarize_workers,
)
from aggregation_hub_plugins.choice.deepagg_plus.sums import Sums, error_correlation

_ANSWERS_BY_CHANCE = 30
"""Imagined answers that agree only by chance, so that a few items make no high kappa."""


@dataclass(frozen=True, eq=False)
class WorkerModel:
    """The tables from which each answer's features are looked up."""

    answers: FloatArray
    """By worker: how many answers they gave."""
    right: FloatArray
    """By worker: how many of those are expected to be right."""
    accuracy: float
    """The crowd's."""
    kappa: float
    """Fleiss' kappa: how far the answers to an item agree beyond chance, shrunk toward 0."""
    prior: FloatArray
    """By label: its share of the true labels."""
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


def build_model(sums: Sums, census: Census, shape: Shape, step: int, dtype: Any) -> WorkerModel:
    """Turns the sums of all blocks into the tables for the next step."""
    crowd = _estimate_crowd(sums, census, shape)
    confusions = _study_confusions(sums, census, shape, crowd)
    side = matrix_side(len(shape.labels))
    of_workers = summarize_workers(sums, census, shape, crowd, confusions)
    of_crowd = summarize_crowd(sums, census, shape, crowd, confusions, step)
    return WorkerModel(
        answers=census.answers.astype(dtype),
        right=sums.right.astype(dtype),
        accuracy=float(crowd.accuracy),
        kappa=_kappa(census, crowd),
        prior=crowd.prior.astype(dtype),
        drift=np.log(crowd.prior / crowd.frequency).astype(dtype),
        confusion=sums.confusion.astype(dtype),
        row_totals=np.repeat(confusions.row_totals.ravel(), side).astype(dtype),
        crowd_confusion=np.tile(confusions.crowd_matrix.ravel(), shape.worker_count).astype(dtype),
        leaning=confusions.leaning.astype(dtype),
        correlation=crowd.correlation.astype(dtype),
        worker_features=np.array(of_workers, dtype),
        crowd_features=np.array(of_crowd, dtype),
    )


def _kappa(census: Census, crowd: Crowd) -> float:
    by_chance, overlapping = crowd.frequency @ crowd.frequency, census.overlapping.sum()
    beyond_chance = census.agreement.sum() - by_chance * overlapping
    return float(beyond_chance / (1 - by_chance) / (overlapping + _ANSWERS_BY_CHANCE))


def _estimate_crowd(sums: Sums, census: Census, shape: Shape) -> Crowd:
    """The crowd's rates, smoothed by Laplace's rule (add 1) or by Jeffreys' (add 1/2)."""
    true_labels = sums.items[: len(shape.labels)] + 1
    given_labels = census.said + 0.5
    return Crowd(
        accuracy=(sums.right.sum() + 1) / (shape.answer_count + 2),
        agreement=(census.agreement.sum() + 0.5) / (census.overlapping.sum() + 1),
        prior=true_labels / true_labels.sum(),
        frequency=given_labels / given_labels.sum(),
        correlation=error_correlation(sums),
    )


def _study_confusions(sums: Sums, census: Census, shape: Shape, crowd: Crowd) -> Confusions:
    if not len(sums.confusion):
        empty, zeros = np.empty(0), np.zeros(shape.worker_count)
        return Confusions(empty, empty, empty, zeros, zeros, 0.0)
    labels, side = len(shape.labels), matrix_side(len(shape.labels))
    confusion = sums.confusion.reshape(-1, side, side)  # By worker, true label and label given.

    # The crowd's matrix is smoothed toward one whose errors are spread evenly.
    even = np.where(np.eye(side), crowd.accuracy, (1 - crowd.accuracy) / (side - 1))
    counts = confusion.sum(axis=0)
    crowd_matrix = (counts + side * even) / (counts.sum(axis=1, keepdims=True) + side)

    row_totals = np.einsum("wtg->wt", confusion)
    said = np.einsum("wtg->wg", confusion)[:, :labels]
    habits = (said + PRIOR_ANSWERS * crowd.frequency) / (census.answers[:, None] + PRIOR_ANSWERS)
    leaning = np.log(habits / crowd.frequency)
    right_by_chance = np.einsum("wg,wg->w", said, row_totals[:, :labels]) / census.answers
    return Confusions(
        row_totals=row_totals,
        crowd_matrix=crowd_matrix,
        leaning=leaning,
        habit_divergence=np.einsum("wg,wg->w", habits, leaning),
        kappa=(sums.right - right_by_chance) / (census.answers - right_by_chance + 2),
        error_structure=float((counts * np.log(crowd_matrix / even)).sum() / shape.answer_count),
    )
