"""Estimates with 95% confidence intervals."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from aggregation_hub.arrays import FloatArray, IntArray

_UPPER_QUANTILE = 0.975
"""A two-sided 95% interval leaves 2.5% above it."""
_Z = 1.959964
"""That quantile of the standard normal distribution."""


class Estimate(NamedTuple):
    """Values and the ends of their intervals. NaN where there is no data."""

    value: FloatArray
    low: FloatArray
    high: FloatArray


def ratio(above: Any, below: Any) -> FloatArray:
    """`above / below`, or NaN where `below` is not positive."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def share_of(share: FloatArray, count: FloatArray | IntArray) -> Estimate:
    """A mean of `count` numbers from 0 to 1, with Wilson's score interval.

    >>> np.round(share_of(np.array([0.8]), np.array([10])), 2).ravel().tolist()
    [0.8, 0.49, 0.94]
    """
    middle = count * share + _Z**2 / 2
    margin = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4)
    low = np.clip((middle - margin) / (count + _Z**2), 0, 1)
    high = np.clip((middle + margin) / (count + _Z**2), 0, 1)
    return Estimate(share, np.minimum(low, share), np.maximum(high, share))


def margin_of_error(standard_error: FloatArray, sample_size: FloatArray | IntArray) -> FloatArray:
    """Half the width of the interval of a mean, by Student's t.

    >>> margin_of_error(np.ones(3), np.array([2, 6, 31])).round(3).tolist()
    [12.706, 2.571, 2.042]
    """
    # The quantile is slow to compute, and a long table has few distinct sizes.
    freedom, positions = np.unique(np.maximum(sample_size - 1, 1), return_inverse=True)
    return np.asarray(scipy.special.stdtrit(freedom, _UPPER_QUANTILE)[positions] * standard_error)
