"""The features of each worker, and those of the whole crowd."""

from typing import NamedTuple

import numpy as np

from aggregation_hub import FloatArray, Shape
from aggregation_hub_plugins.choice.deepagg_plus.layout import Census
from aggregation_hub_plugins.choice.deepagg_plus.sums import Sums

WORKER_FEATURES = 9
CROWD_FEATURES = 18

PRIOR_ANSWERS = 3
"""Each of a worker's rates starts from this many answers at the crowd's rate."""


class Crowd(NamedTuple):
    """Smoothed estimates for the crowd as a whole."""

    accuracy: float
    agreement: float
    """The chance that two answers to one item are the same."""
    prior: FloatArray
    """By label: its share of the true labels."""
    frequency: FloatArray
    """By label: its share of the answers."""
    correlation: FloatArray
    """Between the errors of each two regulars."""


class Confusions(NamedTuple):
    """What the confusion matrices show. Without room for them, it is all empty or 0."""

    row_totals: FloatArray
    """By worker and true label: their answers."""
    crowd_matrix: FloatArray
    """By true label and label given: the chance that the crowd gives it."""
    leaning: FloatArray
    """By worker and label: the logarithm of how much more often than the crowd they give it."""
    habit_divergence: FloatArray
    """By worker: the Kullback-Leibler divergence of their label frequencies from the crowd's."""
    kappa: FloatArray
    """By worker: Cohen's kappa with the posterior, shrunk toward 0."""
    error_structure: float
    """The log-likelihood per answer that the crowd's matrix gains over evenly spread errors."""


def summarize_workers(
    sums: Sums, census: Census, shape: Shape, crowd: Crowd, confusions: Confusions
) -> list[FloatArray]:
    """The `WORKER_FEATURES` features, each with a value for every worker."""
    answers = census.answers
    agreement = (census.agreement + PRIOR_ANSWERS * crowd.agreement) / (
        census.overlapping + PRIOR_ANSWERS
    )
    errors_shared = (sums.wrong_with_others + 0.2) / (answers - sums.right + 1)
    expected_ease = answers * sums.ease.sum() / shape.answer_count
    expected_right_on_gold = _accuracies(sums, census, crowd) * census.on_gold
    features = {
        "uncertainty": 1 / np.sqrt(answers),
        "share of the items answered": answers / shape.item_count,
        "agreement above the crowd's": 2 * (agreement - crowd.agreement),
        "errors shared with others": 2 * errors_shared,
        "ease of their items": 4 * (sums.ease - expected_ease) / (answers + PRIOR_ANSWERS),
        "kappa": 2 * confusions.kappa - 1,
        "label habits": np.sqrt(confusions.habit_divergence.clip(0) + 0.01),
        "surprise on gold": (
            4 * (census.right_on_gold - expected_right_on_gold) / (census.on_gold + 5)
        ),
        "amount of gold": census.on_gold / (census.on_gold + 10),
    }
    return list(features.values())


def summarize_crowd(
    sums: Sums, census: Census, shape: Shape, crowd: Crowd, confusions: Confusions, step: int
) -> list[float]:
    """The `CROWD_FEATURES` features.

    Sizes are capped near the largest that the simulator makes, so that a larger job looks familiar.
    """
    answers, total = census.answers, shape.answer_count
    by_chance = crowd.frequency @ crowd.frequency
    effective_workers = total**2 / float(answers @ answers)
    accuracy_variance = (_accuracies(sums, census, crowd) - crowd.accuracy) ** 2 @ answers / total
    shared_items = sums.pairs[0].sum(axis=0) * (1 - np.eye(len(crowd.correlation)))
    consulted, with_posterior, with_votes = sums.with_opinion / shape.item_count
    features = {
        "step": 2 / (step + 1) - 1,
        "labels": np.log(min(len(shape.labels), 200)) / 2 - 1,
        "accuracy": 4 * (crowd.accuracy - 0.75),
        "agreement beyond chance": 2 * (crowd.agreement - by_chance) / (1.01 - by_chance) - 1,
        "imbalance of the answers": 2 * by_chance - 1,
        "imbalance of the true labels": 2 * crowd.prior @ crowd.prior - 1,
        "answers per item": min(census.log_overlap / shape.item_count, 3.5) - 1.5,
        "workers": np.log(min(effective_workers, 200)) / 2 - 1,
        "items": np.log(min(shape.item_count, 1500)) / 2 - 2.5,
        "confidence": 5 * (sums.ease.sum() / total - 0.8),
        "spread of accuracy": 8 * np.sqrt(accuracy_variance + 1e-4) - 1,
        "structure of the errors": 3 * np.sqrt(max(confusions.error_structure, 0) + 0.01) - 1,
        "error correlation": (
            5 * (crowd.correlation * shared_items).sum() / (shared_items.sum() + 1)
        ),
        "has no confusion matrices": float(not len(sums.confusion)),
        "true labels against answers": 3 * np.abs(crowd.prior - crowd.frequency).sum() - 0.5,
        "has a second opinion": consulted,
        "its match with the posterior": 5 * (with_posterior - 0.8 * consulted),
        "its match with the votes": 5 * (with_votes - 0.7 * consulted),
    }
    return list(features.values())


def _accuracies(sums: Sums, census: Census, crowd: Crowd) -> FloatArray:
    return (sums.right + PRIOR_ANSWERS * crowd.accuracy) / (census.answers + PRIOR_ANSWERS)
