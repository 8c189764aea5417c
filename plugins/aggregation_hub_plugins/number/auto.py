"""The default for numbers and ratings."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Aggregator,
    Annotations,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    Numbers,
    Ratings,
)
from aggregation_hub_plugins.number.errors import Errors, find_wild, study_errors
from aggregation_hub_plugins.number.majority import decide
from aggregation_hub_plugins.numerics.agreement import confirmed
from aggregation_hub_plugins.numerics.medians import median, middle_two

_WORKER_PRIOR = 10.0
"""Each worker starts with this many answers like the crowd's."""
_ITEM_PRIOR = 4.0
"""Each item starts with this many answers of the usual spread."""
_WIDEST = 4.0
_LEAST_VARIANCE = 1e-4
_TOLERANCE = 1e-3


class Auto(Aggregator[Numbers]):
    """Learns each worker's offset, use of the scale and noise, and takes a weighted mean.

    Where errors have heavy tails, as with typos, an answer counts for less the further off it is.
    A worker's weight is their precision, with 1 for the usual answer's. Ratings are rounded to
    their scale.
    """

    name = "auto"

    max_iterations: PositiveInt = 200
    """The most steps to take."""

    def aggregate(self, annotations: Annotations[Numbers], context: Context) -> Consensus[Numbers]:
        errors = study_errors(annotations)
        fit = _fit(annotations, errors, self.max_iterations)
        estimates = _within_answers(annotations, errors.restore(fit.truth))
        if errors.often_exact:
            votes = np.log1p(4 * fit.precision)[annotations.workers]
            lower, upper = middle_two(annotations.items, annotations.values.numbers, votes)
            estimates = estimates.clip(lower, upper)
        tied, columns = np.zeros(annotations.item_count, dtype=bool), {}
        if isinstance(annotations.values, Ratings):
            columns = {"unrounded": estimates}
            estimates, tied = _round(estimates, np.array(annotations.values.labels))
        consensus = decide(
            annotations,
            estimates,
            tied,
            fit.precision,
            converged=fit.converged,
            item_columns=columns,
        )
        return replace(consensus, confidence=confirmed(annotations, consensus.confidence))


class _Fit(NamedTuple):
    truth: FloatArray
    precision: FloatArray
    converged: bool


def _fit(annotations: Annotations[Numbers], errors: Errors, max_iterations: int) -> _Fit:
    """EM for answer = offset + slope x truth + noise, with a variance per worker and per item."""
    items, workers, gold = annotations.items, annotations.workers, annotations.gold
    by_item, by_worker = annotations.sum_by_item, annotations.sum_by_worker
    answers, known = (
        errors.standardize(values.numbers) for values in (annotations.values, gold.values)
    )
    sane = np.where(find_wild(annotations, answers) & (errors.tails > 0), 0.0, 1.0)
    truth = median(items, answers, sane)
    truth[gold.items] = known
    # An answer that nothing can be checked against says nothing about its worker.
    checked = (annotations.answers_per_item[items] > 1) | np.isin(items, gold.items)
    item_sizes, worker_sizes = by_item(checked) + _ITEM_PRIOR, by_worker(checked) + _WORKER_PRIOR
    offset: FloatArray = np.zeros(annotations.worker_count)
    slope: FloatArray = np.ones(annotations.worker_count)
    noise = np.ones(annotations.worker_count)
    spread, doubt = np.ones(annotations.item_count), 1 / annotations.answers_per_item
    for _ in range(max_iterations):
        expected = offset[workers] + slope[workers] * truth[items]
        squares = (answers - expected) ** 2 + slope[workers] ** 2 * doubt[items]
        trust = errors.trust(squares / (noise[workers] * spread[items]))
        squares *= trust * checked
        usual = max((squares / noise[workers]).sum() / max(checked.sum(), 1), _LEAST_VARIANCE)
        spread = (by_item(squares / noise[workers]) + _ITEM_PRIOR * usual) / item_sizes
        # Unbounded, a few wild answers would widen an item's spread until they looked usual.
        spread = np.minimum(spread, _WIDEST * usual)
        noise = (by_worker(squares / spread[items]) + _WORKER_PRIOR) / worker_sizes
        noise /= noise[workers].mean()

        evidence = checked * trust * usual / spread[items]
        offset, slope = _regress(annotations, answers, truth, evidence, noise * usual)

        weights = sane * trust * (slope / noise)[workers]
        precision = by_item(weights * slope[workers])
        previous, truth = truth, by_item(weights * (answers - offset[workers])) / precision
        doubt = np.minimum(spread / precision, spread)
        truth[gold.items], doubt[gold.items] = known, 0
        if converged := bool(np.quantile(np.abs(truth - previous), 0.9) < _TOLERANCE):
            break
    precision = slope**2 / noise
    return _Fit(truth, precision / precision[workers].mean(), converged)


def _regress(
    annotations: Annotations[Numbers],
    answers: FloatArray,
    truth: FloatArray,
    evidence: FloatArray,
    noise: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Each worker's offset and slope against the truth. The crowd's are 0 and 1 by definition."""
    items, by_worker = annotations.items, annotations.sum_by_worker
    # Items far from the others, such as one with a lone typo, would otherwise set every slope.
    reach = max(float(np.quantile(np.abs(truth), 0.9)), 1.0)
    evidence = evidence / np.maximum(np.abs(truth[items]) / reach, 1) ** 2
    level, error = truth[items], answers - truth[items]
    count = by_worker(evidence) + _WORKER_PRIOR
    first = by_worker(evidence * level)
    second = by_worker(evidence * level**2) + _WORKER_PRIOR * (reach / 2) ** 2
    total, product = by_worker(evidence * error), by_worker(evidence * error * level)
    tilt = (count * product - first * total) / (count * second - first**2)
    offset = (total - tilt * first) / count
    slope = np.maximum(1 + tilt, 0.05)
    # Those who guess would pull every item to the middle, so a worker counts in full only if their
    # answers hold more signal than noise.
    say = annotations.answers_per_worker * np.minimum((slope * reach / 2) ** 2 / noise, 1)
    usual_offset, usual_slope = np.average([offset, slope], axis=1, weights=say)
    return offset - usual_offset * slope / usual_slope, slope / usual_slope


def _within_answers(annotations: Annotations[Numbers], estimates: FloatArray) -> FloatArray:
    """No estimate leaves the range of its item's answers, so unanimous answers stand."""
    numbers, starts = annotations.values.numbers, annotations.offsets[:-1]
    return estimates.clip(
        np.minimum.reduceat(numbers, starts), np.maximum.reduceat(numbers, starts)
    )


def _round(estimates: FloatArray, given: FloatArray) -> tuple[FloatArray, BoolArray]:
    """The nearest step of the scale, or given rating if some are not whole. A tie goes down."""
    if (given % 1 == 0).all():
        step = math.gcd(*(int(rating) - int(given[0]) for rating in given)) or 1
        steps = (estimates - given[0]) / float(step)
        below, above = (given[0] + float(step) * whole(steps) for whole in (np.floor, np.ceil))
    else:
        below = given[np.searchsorted(given, estimates, "right") - 1]
        above = given[np.searchsorted(given, estimates)]
    lean = (estimates - below) - (above - estimates)
    tied = (np.abs(lean) <= TIE_TOLERANCE) & (below < above)
    return np.where(lean > TIE_TOLERANCE, above, below), tied
