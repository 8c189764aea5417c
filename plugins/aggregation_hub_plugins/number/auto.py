"""The default for numbers and ratings."""

import math
from dataclasses import replace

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
from aggregation_hub.provisional import middle_two
from aggregation_hub_plugins.number.errors import study_errors
from aggregation_hub_plugins.number.majority import decide
from aggregation_hub_plugins.number.model import fit_model
from aggregation_hub_plugins.numerics.agreement import confirmed

_VOTE_GAIN = 4
"""A worker's vote in the median is log(1 + this x precision), so no one worker can decide it."""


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
        fit = fit_model(annotations, errors, self.max_iterations)
        estimates = _within_answers(annotations, errors.restore(fit.truth))
        if errors.often_exact:
            # A mean would blur the exact answers with the wrong ones, so keep to the median.
            votes = np.log1p(_VOTE_GAIN * fit.precision)[annotations.workers]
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


def _within_answers(annotations: Annotations[Numbers], estimates: FloatArray) -> FloatArray:
    """The estimates, clipped to the range of each item's answers so that unanimous ones stand."""
    numbers, starts = annotations.values.numbers, annotations.offsets[:-1]
    return estimates.clip(
        np.minimum.reduceat(numbers, starts), np.maximum.reduceat(numbers, starts)
    )


def _round(estimates: FloatArray, given: FloatArray) -> tuple[FloatArray, BoolArray]:
    """The nearest rating to each estimate, and whether two were as near, when the lower wins.

    Whole ratings lie on an even scale, which may have steps that nobody gave. Otherwise only the
    `given` ratings are possible.
    """
    if (given % 1 == 0).all():
        step = math.gcd(*(int(rating) - int(given[0]) for rating in given)) or 1
        steps = (estimates - given[0]) / float(step)
        below = given[0] + float(step) * np.floor(steps)
        above = given[0] + float(step) * np.ceil(steps)
    else:
        below = given[np.searchsorted(given, estimates, "right") - 1]
        above = given[np.searchsorted(given, estimates)]
    lean = (estimates - below) - (above - estimates)
    tied = (np.abs(lean) <= TIE_TOLERANCE) & (below < above)
    return np.where(lean > TIE_TOLERANCE, above, below), tied
