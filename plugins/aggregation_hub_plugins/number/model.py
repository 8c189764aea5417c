"""EM for the model: answer = offset + slope x truth + noise.

Each worker has an offset and a slope. An answer's noise has the variance of its worker times that
of its item. All numbers here are standardized, so that a typical error is about 1.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub import Annotations, FloatArray, Numbers
from aggregation_hub.provisional import weighted_median
from aggregation_hub_plugins.number.errors import Errors, find_outliers

_WORKER_PRIOR = 10.0
"""Each worker starts with this many answers like the crowd's."""
_ITEM_PRIOR = 4.0
"""Each item starts with this many answers of the mean variance."""
_MAX_ITEM_VARIANCE = 4.0
"""As a multiple of the mean. Uncapped, outliers would widen it until they looked normal."""
_MIN_VARIANCE = 1e-4
"""Keeps the variance above 0 when all workers agree."""
_MIN_SLOPE = 0.05
"""Keeps the slope positive, so that a worker who guesses is ignored and never read in reverse."""
_BULK = 0.9
"""The quantile that stands in for a maximum over items, which one typo could otherwise set."""
_TOLERANCE = 1e-3
"""EM stops when the bulk of the estimates move by less than this."""


class Fit(NamedTuple):
    truth: FloatArray
    """For each item, its estimated value."""
    precision: FloatArray
    """For each worker, scaled to a mean of 1 over all answers."""
    converged: bool


class _Variances(NamedTuple):
    worker: FloatArray
    """Scaled to a mean of 1 over all answers."""
    item: FloatArray
    mean: float
    """The variance of the average item."""


def fit_model(annotations: Annotations[Numbers], errors: Errors, max_iterations: int) -> Fit:
    """The items' values and the workers' precisions, fitted from the items' medians."""
    items, workers, gold = annotations.items, annotations.workers, annotations.known
    answers = errors.standardize(annotations.values.numbers)
    known = errors.standardize(gold.values.numbers)
    included = np.where(find_outliers(annotations, answers) & (errors.tails > 0), 0.0, 1.0)
    # An answer that nothing can be checked against says nothing about its worker.
    checked = (annotations.answers_per_item[items] > 1) | np.isin(items, gold.items)
    sizes = annotations.sum_by_item(checked), annotations.sum_by_worker(checked)

    truth = weighted_median(items, answers, included)
    truth[gold.items] = known
    truth_variance = 1 / annotations.answers_per_item
    offset: FloatArray = np.zeros(annotations.worker_count)
    slope: FloatArray = np.ones(annotations.worker_count)
    variance = _Variances(np.ones(annotations.worker_count), np.ones(annotations.item_count), 1.0)
    for _ in range(max_iterations):
        # How far off is each answer, and so how much should it count?
        expected = offset[workers] + slope[workers] * truth[items]
        squares = (answers - expected) ** 2 + slope[workers] ** 2 * truth_variance[items]
        trust = errors.trust(squares / (variance.worker[workers] * variance.item[items]))

        # Refit the workers.
        variance = _fit_variances(annotations, squares * (trust * checked), variance, *sizes)
        evidence = checked * trust * variance.mean / variance.item[items]
        offset, slope = _regress(annotations, answers, truth, evidence, variance)

        # Refit the items, as weighted means of the answers with offset and slope undone.
        previous = truth
        weights = included * trust * (slope / variance.worker)[workers]
        item_precision = annotations.sum_by_item(weights * slope[workers])
        truth = annotations.sum_by_item(weights * (answers - offset[workers])) / item_precision
        truth_variance = np.minimum(variance.item / item_precision, variance.item)
        truth[gold.items] = known
        truth_variance[gold.items] = 0
        if converged := bool(np.quantile(np.abs(truth - previous), _BULK) < _TOLERANCE):
            break
    precision = slope**2 / variance.worker
    return Fit(truth, precision / precision[workers].mean(), converged)


def _fit_variances(
    annotations: Annotations[Numbers],
    squares: FloatArray,
    previous: _Variances,
    item_sizes: FloatArray,
    worker_sizes: FloatArray,
) -> _Variances:
    """The items' variances given the workers' previous ones, then the workers' given those.

    `squares` holds each answer's squared error, and the sizes count the answers that have one.
    """
    items, workers = annotations.items, annotations.workers
    due_to_item = squares / previous.worker[workers]
    mean = max(due_to_item.sum() / max(item_sizes.sum(), 1), _MIN_VARIANCE)
    item = (annotations.sum_by_item(due_to_item) + _ITEM_PRIOR * mean) / (item_sizes + _ITEM_PRIOR)
    item = np.minimum(item, _MAX_ITEM_VARIANCE * mean)

    due_to_worker = annotations.sum_by_worker(squares / item[items])
    worker = (due_to_worker + _WORKER_PRIOR) / (worker_sizes + _WORKER_PRIOR)
    return _Variances(worker / worker[workers].mean(), item, mean)


def _regress(
    annotations: Annotations[Numbers],
    answers: FloatArray,
    truth: FloatArray,
    evidence: FloatArray,
    variance: _Variances,
) -> tuple[FloatArray, FloatArray]:
    """Each worker's offset and slope against the truth. The crowd's are 0 and 1 by definition."""
    reach = max(float(np.quantile(np.abs(truth), _BULK)), 1.0)
    truth_sd = reach / 2  # The bulk of a normal distribution lies within about two deviations.
    level = truth[annotations.items]
    # Items far from the others, such as one with a lone typo, would otherwise set every slope.
    weights = evidence / np.maximum(np.abs(level) / reach, 1) ** 2
    offset, tilt = _ridge_lines(annotations, level, answers - level, weights, truth_sd)
    slope = np.maximum(1 + tilt, _MIN_SLOPE)

    # Those who guess would pull every item to the middle, so a worker counts in full toward the
    # crowd's line only if their answers hold more signal than noise.
    signal_to_noise = (slope * truth_sd) ** 2 / (variance.worker * variance.mean)
    influence = annotations.answers_per_worker * np.minimum(signal_to_noise, 1)
    crowd_offset, crowd_slope = np.average([offset, slope], axis=1, weights=influence)
    return offset - crowd_offset * slope / crowd_slope, slope / crowd_slope


def _ridge_lines(
    annotations: Annotations[Numbers],
    x: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    x_sd: float,
) -> tuple[FloatArray, FloatArray]:
    """Each worker's intercept and slope of y on x by weighted least squares, shrunk toward 0."""
    by_worker = annotations.sum_by_worker
    count = by_worker(weights) + _WORKER_PRIOR
    sum_x = by_worker(weights * x)
    sum_xx = by_worker(weights * x**2) + _WORKER_PRIOR * x_sd**2
    sum_y = by_worker(weights * y)
    sum_xy = by_worker(weights * y * x)
    slope = (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2)
    return (sum_y - slope * sum_x) / count, slope
