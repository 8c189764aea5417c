"""Estimates with 95% intervals."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray

_Z = 1.959964


class Estimate(NamedTuple):
    """Values and the ends of their intervals. NaN where there is nothing to go by."""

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
    reach = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4)
    low, high = (np.clip((middle + way * reach) / (count + _Z**2), 0, 1) for way in (-1, 1))
    return Estimate(share, np.minimum(low, share), np.maximum(high, share))


def beyond_chance(
    groups: IntArray,
    observed: FloatArray,
    expected: FloatArray,
    repeats: FloatArray | IntArray,
    weights: FloatArray | IntArray | float = 1.0,
) -> Estimate:
    """For each group of items, 1 less their observed disagreement over that expected by chance.

    Every coefficient of agreement has this form. A row stands for `repeats` items alike, and its
    `expected` is the mean distance of their answers to those of any item. The interval takes the
    items as a sample, by the delta method.
    """
    mass = repeats * weights
    items, total = np.bincount(groups, repeats), np.bincount(groups, mass)
    seen, chance = (ratio(np.bincount(groups, mass * each), total) for each in (observed, expected))
    chance = np.where(chance > 1e-12, chance, np.nan)
    shortfall = seen / chance
    # Chance is a mean over pairs of items, so each item moves it twice.
    influence = observed - 2 * shortfall[groups] * expected + seen[groups]
    variance = ratio(np.bincount(groups, mass * weights * influence**2) * items, items - 1)
    reach = _student(np.maximum(items - 1, 1)) * ratio(np.sqrt(variance), total * chance)
    # Perfect agreement has no variance, yet the next item may break it: the rule of three.
    reach = np.where(seen > 1e-12, reach, ratio(3, items * chance))
    value = 1 - shortfall
    return Estimate(
        value, np.maximum(value - reach, np.minimum(value, -1)), np.minimum(value + reach, 1)
    )


def _student(freedom: FloatArray) -> FloatArray:
    """The 97.5% quantile of Student's t, by its series, since scipy's is slow to import.

    >>> _student(np.array([1, 2, 5, 30])).round(2).tolist()
    [12.71, 4.3, 2.57, 2.04]
    """
    series = np.polyval([1.58953, 2.55585, 2.82250, 2.37227, _Z], 1 / freedom)
    return np.select([freedom == 1, freedom == 2], [12.7062, 4.3027], series)


def surprise(count: FloatArray | IntArray, share: FloatArray, expected: FloatArray) -> FloatArray:
    """At least how unlikely, as minus a log, so low a share of `count` trials is (Chernoff)."""
    expected = np.clip(expected, 1e-9, 1 - 1e-9)
    share = np.clip(share, 1e-9, expected)
    rest = (1 - share) * np.log((1 - share) / (1 - expected))
    return np.asarray(count * (share * np.log(share / expected) + rest))
