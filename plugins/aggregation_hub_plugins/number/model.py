"""EM for the model: answer = offset + slope x truth + noise.

Each worker has an offset and a slope. An answer's noise has the variance of its worker times that
of its item. All numbers here are standardized, so that a typical error is about 1.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aggregation_hub import Annotations, Blocks, BoolArray, FloatArray, IntArray, Numbers, Shape
from aggregation_hub.provisional import weighted_median
from aggregation_hub_plugins.number.errors import Errors, find_outliers
from aggregation_hub_plugins.numerics.sampling import sampled_items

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


@dataclass(frozen=True, eq=False)
class Estimates:
    """One block's answers, and what the model says of its items so far."""

    block: Annotations[Numbers]
    answers: FloatArray
    included: BoolArray
    """For each answer, whether it is no outlier."""
    checked: BoolArray
    """For each answer, whether another or gold checks it. Only then does it tell of its worker."""
    known: FloatArray
    """For each item with gold, its value."""
    sampled: BoolArray
    """For each item, whether it counts toward the quantiles over items."""
    truth: FloatArray
    """For each item, its estimated value."""
    previous_truth: FloatArray
    truth_variance: FloatArray
    item_variance: FloatArray


class Fit(NamedTuple):
    estimates: Blocks[Estimates]
    precision: FloatArray
    """For each worker, scaled to a mean of 1 over all answers."""
    converged: bool


class _Workers(NamedTuple):
    offset: FloatArray
    slope: FloatArray
    variance: FloatArray
    """Scaled to a mean of 1 over all answers."""


class _Counts(NamedTuple):
    """For each worker."""

    answers: IntArray
    checked: FloatArray


class _Misses(NamedTuple):
    """How far off each of a block's answers is, and so how much it should count."""

    estimates: Estimates
    trust: FloatArray
    squares: FloatArray
    """The squared error times the trust, or 0 for an answer that is not checked."""
    due_to_item: FloatArray
    """For each item, its answers' squares in units of their workers' variances."""


class _WorkerSums(NamedTuple):
    """Each worker's squares, and weighted sums for a line of their error y on the truth x."""

    squares: FloatArray
    weight: FloatArray
    x: FloatArray
    xx: FloatArray
    y: FloatArray
    xy: FloatArray


def fit_model(
    blocks: Blocks[Annotations[Numbers]], errors: Errors, quartiles: FloatArray, max_iterations: int
) -> Fit:
    """The items' values and the workers' precisions, fitted from the items' medians.

    `quartiles` are the lower and the upper one of the standardized answers.
    """
    estimates = blocks.map(_medians, errors, quartiles, blocks.shape)
    counts, ones = estimates.sum(_count), np.ones(blocks.shape.worker_count)
    workers = _Workers(offset=np.zeros_like(ones), slope=ones, variance=ones)
    reach, _ = _reach_and_movement(estimates)
    for _ in range(max_iterations):
        misses = estimates.map(_misses, workers, errors)
        mean_variance = misses.sum(_due_to_items) / max(counts.checked.sum(), 1)
        mean_variance = max(mean_variance, _MIN_VARIANCE)
        sums = misses.sum(_worker_sums, mean_variance, reach)
        workers = _refit_workers(sums, counts, mean_variance, reach)
        estimates = misses.map(_refit_items, workers, mean_variance)
        reach, movement = _reach_and_movement(estimates)
        if converged := movement < _TOLERANCE:
            break
    precision = workers.slope**2 / workers.variance
    return Fit(estimates, precision / np.average(precision, weights=counts.answers), converged)


def _medians(
    block: Annotations[Numbers], errors: Errors, quartiles: FloatArray, shape: Shape
) -> Estimates:
    answers = errors.standardize(block.values.numbers)
    known = errors.standardize(block.known.values.numbers)
    included = np.ones(len(block), dtype=bool)
    if errors.tails > 0:
        included = ~find_outliers(block, answers, quartiles)
    is_checked = block.answers_per_item > 1
    is_checked[block.known.items] = True
    truth = weighted_median(block.items, answers, included.astype(float))
    truth[block.known.items] = known
    return Estimates(
        block,
        answers,
        included,
        checked=is_checked[block.items],
        known=known,
        sampled=sampled_items(block, shape),
        truth=truth,
        previous_truth=truth,
        truth_variance=1 / block.answers_per_item,
        item_variance=np.ones(block.item_count),
    )


def _count(estimates: Estimates) -> _Counts:
    block = estimates.block
    return _Counts(block.answers_per_worker, block.sum_by_worker(estimates.checked))


def _reach_and_movement(estimates: Blocks[Estimates]) -> tuple[float, float]:
    """How far the bulk of the estimates lie from 0, at least 1, and how far they last moved."""
    sampled = np.hstack(estimates.map(_sampled_sizes_and_moves).collect())
    reach, movement = np.quantile(sampled, _BULK, axis=1).tolist()
    return max(reach, 1.0), movement


def _sampled_sizes_and_moves(estimates: Estimates) -> FloatArray:
    truth = estimates.truth[estimates.sampled]
    return np.asarray(np.abs([truth, truth - estimates.previous_truth[estimates.sampled]]))


def _misses(estimates: Estimates, workers: _Workers, errors: Errors) -> _Misses:
    block, items = estimates.block, estimates.block.items
    offset, slope, variance = (per_worker[block.workers] for per_worker in workers)
    expected = offset + slope * estimates.truth[items]
    squares = (estimates.answers - expected) ** 2 + slope**2 * estimates.truth_variance[items]
    trust = errors.trust(squares / (variance * estimates.item_variance[items]))
    squares *= trust * estimates.checked
    return _Misses(estimates, trust, squares, block.sum_by_item(squares / variance))


def _due_to_items(misses: _Misses) -> float:
    return float(misses.due_to_item.sum())


def _item_variances(misses: _Misses, mean_variance: float) -> FloatArray:
    """Each item's variance, given that of the average item."""
    block = misses.estimates.block
    sizes = block.answers_per_item * misses.estimates.checked[block.offsets[:-1]]
    variances = (misses.due_to_item + _ITEM_PRIOR * mean_variance) / (sizes + _ITEM_PRIOR)
    return np.asarray(np.minimum(variances, _MAX_ITEM_VARIANCE * mean_variance))


def _worker_sums(misses: _Misses, mean_variance: float, reach: float) -> _WorkerSums:
    estimates, block = misses.estimates, misses.estimates.block
    item_variance = _item_variances(misses, mean_variance)[block.items]
    x = estimates.truth[block.items]
    y = estimates.answers - x
    evidence = estimates.checked * misses.trust * mean_variance / item_variance
    # Items far from the others, such as one with a lone typo, would otherwise set every slope.
    weights = evidence / np.maximum(np.abs(x) / reach, 1) ** 2
    return _WorkerSums(
        squares=block.sum_by_worker(misses.squares / item_variance),
        weight=block.sum_by_worker(weights),
        x=block.sum_by_worker(weights * x),
        xx=block.sum_by_worker(weights * x**2),
        y=block.sum_by_worker(weights * y),
        xy=block.sum_by_worker(weights * y * x),
    )


def _refit_workers(
    sums: _WorkerSums, counts: _Counts, mean_variance: float, reach: float
) -> _Workers:
    """Each worker's variance, and line against the truth. The crowd's offset is 0, its slope 1."""
    variance = (sums.squares + _WORKER_PRIOR) / (counts.checked + _WORKER_PRIOR)
    variance /= np.average(variance, weights=counts.answers)
    truth_sd = reach / 2  # The bulk of a normal distribution lies within about two deviations.
    offset, tilt = _ridge_lines(sums, truth_sd)
    slope = np.maximum(1 + tilt, _MIN_SLOPE)

    # Those who guess would pull every item to the middle, so a worker counts in full toward the
    # crowd's line only if their answers hold more signal than noise.
    signal_to_noise = (slope * truth_sd) ** 2 / (variance * mean_variance)
    influence = counts.answers * np.minimum(signal_to_noise, 1)
    crowd_offset, crowd_slope = np.average([offset, slope], axis=1, weights=influence)
    return _Workers(offset - crowd_offset * slope / crowd_slope, slope / crowd_slope, variance)


def _ridge_lines(sums: _WorkerSums, x_sd: float) -> tuple[FloatArray, FloatArray]:
    """Each worker's intercept and slope of y on x by weighted least squares, shrunk toward 0."""
    weight = sums.weight + _WORKER_PRIOR
    xx = sums.xx + _WORKER_PRIOR * x_sd**2
    slope = (weight * sums.xy - sums.x * sums.y) / (weight * xx - sums.x**2)
    return (sums.y - slope * sums.x) / weight, slope


def _refit_items(misses: _Misses, workers: _Workers, mean_variance: float) -> Estimates:
    """The items' values, as weighted means of the answers with offset and slope undone."""
    estimates, block = misses.estimates, misses.estimates.block
    offset, slope, variance = (per_worker[block.workers] for per_worker in workers)
    weights = estimates.included * misses.trust * (slope / variance)
    precision = block.sum_by_item(weights * slope)
    truth = block.sum_by_item(weights * (estimates.answers - offset)) / precision
    item_variance = _item_variances(misses, mean_variance)
    truth_variance = np.minimum(item_variance / precision, item_variance)
    truth[block.known.items] = estimates.known
    truth_variance[block.known.items] = 0
    return replace(
        estimates,
        truth=truth,
        previous_truth=estimates.truth,
        truth_variance=truth_variance,
        item_variance=item_variance,
    )
