"""Weighted medians and robust means of many groups of numbers at once.

In each function, `groups` has each number's group, and rises from 0 without gaps. `np.quantile`
takes weights too, but a call for each small group is far slower, and it hides an even split.
"""

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model.consensus import TIE_TOLERANCE

_HUBER_REACH = 2
"""In median absolute deviations. It is about the 1.345 standard deviations that Huber advises."""


def middle_two(
    groups: IntArray, numbers: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each group's weighted median, twice, or the two numbers between which its weight splits.

    >>> groups, numbers = np.array([0, 0, 1, 1]), np.array([5.0, 3.0, 1.0, 2.0])
    >>> np.transpose(middle_two(groups, numbers, np.array([1.0, 1.0, 1.0, 9.0]))).tolist()
    [[3.0, 5.0], [2.0, 2.0]]
    """
    order = np.lexsort((numbers, groups))
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    # Each group's weight is taken back at its end, so that rounding errors do not pile up.
    steps = weights[order] / np.bincount(groups, weights)[groups]
    steps[starts[1:]] -= 1
    reached = np.cumsum(steps)
    lower, upper = (
        starts + np.bincount(groups, reached < 0.5 + margin).astype(int)
        for margin in (-TIE_TOLERANCE, TIE_TOLERANCE)
    )
    return numbers[order[lower]], numbers[order[upper]]


def weighted_median(groups: IntArray, numbers: FloatArray, weights: FloatArray) -> FloatArray:
    """Each group's weighted median: the midpoint, where its weight splits evenly."""
    lower, upper = middle_two(groups, numbers, weights)
    return lower / 2 + upper / 2


def robust_mean(groups: IntArray, numbers: FloatArray, weights: FloatArray) -> FloatArray:
    """Each group's weighted mean, after far numbers are pulled toward its median.

    This is Huber's one-step estimate. `weights` are precisions: one over each number's variance.
    """
    middle = weighted_median(groups, numbers, np.sqrt(weights))
    gaps = numbers - middle[groups]
    reach = _HUBER_REACH * weighted_median(groups, np.abs(gaps), np.ones(len(gaps)))[groups]
    shift = np.bincount(groups, weights * gaps.clip(-reach, reach)) / np.bincount(groups, weights)
    return np.asarray(middle + shift)
