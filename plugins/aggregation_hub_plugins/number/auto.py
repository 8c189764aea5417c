"""The default for numbers and ratings."""

import math

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    Blocks,
    BlockwiseAggregator,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    Numbers,
    Ratings,
)
from aggregation_hub.provisional import middle_two
from aggregation_hub_plugins.number.errors import Errors, Sample, study_errors
from aggregation_hub_plugins.number.majority import decide
from aggregation_hub_plugins.number.model import Estimates, fit_model
from aggregation_hub_plugins.numerics.agreement import confirm

_VOTE_GAIN = 4
"""A worker's vote in the median is log(1 + this x precision), so no one worker can decide it."""


class Auto(BlockwiseAggregator[Numbers]):
    """Learns each worker's offset, use of the scale and noise, and takes a weighted mean.

    Where errors have heavy tails, as with typos, an answer counts for less the further off it is.
    A worker's weight is their precision, with 1 for the usual answer's. Ratings are rounded to
    their scale.
    """

    name = "auto"
    needs_all_labels = False

    max_iterations: PositiveInt = 200
    """The most steps to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Numbers]], context: Context
    ) -> Blocks[Consensus[Numbers]]:
        sample = Sample.of(blocks)
        errors = study_errors(sample)
        quartiles = np.quantile(errors.standardize(sample.numbers), [0.25, 0.75])
        estimates, precision, converged = fit_model(blocks, errors, quartiles, self.max_iterations)
        return confirm(blocks, estimates.map(_decide, errors, precision, converged))


def _decide(
    fitted: Estimates, errors: Errors, precision: FloatArray, converged: bool
) -> Consensus[Numbers]:
    block = fitted.block
    estimates = _within_answers(block, errors.restore(fitted.truth))
    if errors.often_exact:
        # A mean would blur the exact answers with the wrong ones, so keep to the median.
        votes = np.log1p(_VOTE_GAIN * precision[block.workers])
        estimates = estimates.clip(*middle_two(block.items, block.values.numbers, votes))
    tied, columns = np.zeros(block.item_count, dtype=bool), {}
    if isinstance(block.values, Ratings):
        columns = {"unrounded": estimates}
        estimates, tied = _round(estimates, np.array(block.values.labels))
    return decide(block, estimates, tied, precision, converged=converged, item_columns=columns)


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
