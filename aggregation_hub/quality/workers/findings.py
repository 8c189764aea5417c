"""What the checks on workers have in common."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray

Findings: TypeAlias = Iterable[tuple[int, str]]
"""Each worker whom a check flags, with the reason as a sentence."""

MIN_ANSWERS = 20
"""No check judges by fewer. A share of 20 answers still has a standard error of up to 0.11."""

_SMALLEST_RATE = 1e-9
"""Keeps rates off 0 and 1, where the logarithms are infinite."""


def shortfall_surprise(
    trials: FloatArray | IntArray, rate: FloatArray, expected_rate: FloatArray
) -> FloatArray:
    """Minus the log of a bound on the p-value of so low a rate in a binomial sample.

    This is Chernoff's bound: the trials times the Kullback-Leibler divergence of the two rates.
    It is exact for a rate of 0, as with no heads in ten tosses:

    >>> surprise = shortfall_surprise(np.array(10), np.array(0.0), np.array(0.5))
    >>> round(float(np.exp(surprise)))
    1024
    """
    expected_rate = np.clip(expected_rate, _SMALLEST_RATE, 1 - _SMALLEST_RATE)
    rate = np.clip(rate, _SMALLEST_RATE, expected_rate)
    divergence = rate * np.log(rate / expected_rate)
    divergence += (1 - rate) * np.log((1 - rate) / (1 - expected_rate))
    return np.asarray(trials * divergence)
