"""Chance-corrected coefficients of agreement, with intervals.

Each is 1 less the observed disagreement over the disagreement expected by chance. Krippendorff's
alpha weighs every answer alike, and Fleiss' kappa every item. Gwet's AC1 has another model of
chance, and stays high where one label dominates.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.intervals import Estimate, margin_of_error, ratio

_ROUNDING_ERROR = 1e-12
"""A mean disagreement below this is taken for none."""
_RULE_OF_THREE = 3
"""An event not seen in n trials has a rate under 3 / n, with 95% confidence."""


class Disagreement(NamedTuple):
    """Rows that each stand for some identical items. Each group of rows gets one coefficient."""

    groups: IntArray
    observed: FloatArray
    """The mean distance between two of the item's answers."""
    expected: FloatArray
    """The mean distance between one of the item's answers and an answer to any item."""
    items: FloatArray | IntArray
    """How many items the row stands for."""


def krippendorff_alpha(rows: Disagreement, answers_per_item: IntArray) -> Estimate:
    """Krippendorff's alpha for each group, where `expected` weighs every answer alike."""
    # Krippendorff's chance draws two answers without replacement.
    answers = np.bincount(rows.groups, rows.items * answers_per_item)[rows.groups]
    return kappa(rows._replace(expected=rows.expected * answers / (answers - 1)), answers_per_item)


def gwet_ac1(rows: Disagreement, label_count: int) -> Estimate:
    """Gwet's AC1 for each group, from the same rows as Fleiss' kappa."""
    chance_agreement = rows.expected / max(label_count - 1, 1)
    return kappa(rows._replace(expected=1 - chance_agreement))


def kappa(rows: Disagreement, weights: IntArray | float = 1.0) -> Estimate:
    """For each group, 1 less its mean observed disagreement over its mean expected one.

    That is Fleiss' or Cohen's kappa, according to whose labels `expected` was drawn from. The
    interval takes the items as a sample, by the delta method.
    """
    groups, row_weights = rows.groups, rows.items * weights
    item_count, total_weight = np.bincount(groups, rows.items), np.bincount(groups, row_weights)
    observed = ratio(np.bincount(groups, row_weights * rows.observed), total_weight)
    expected = ratio(np.bincount(groups, row_weights * rows.expected), total_weight)
    expected = np.where(expected > _ROUNDING_ERROR, expected, np.nan)
    shortfall = observed / expected

    # The expected disagreement is a mean over pairs of items, so each item moves it twice.
    influence = rows.observed - 2 * shortfall[groups] * rows.expected + observed[groups]
    squares = np.bincount(groups, row_weights * weights * influence**2)
    variance = ratio(squares * item_count, item_count - 1)
    margin = margin_of_error(ratio(np.sqrt(variance), total_weight * expected), item_count)
    # Perfect agreement has no variance, yet the next item may break it.
    margin_if_perfect = ratio(_RULE_OF_THREE, item_count * expected)
    margin = np.where(observed > _ROUNDING_ERROR, margin, margin_if_perfect)

    value = 1 - shortfall
    lowest_possible = np.minimum(value, -1)
    return Estimate(
        value, np.maximum(value - margin, lowest_possible), np.minimum(value + margin, 1)
    )
