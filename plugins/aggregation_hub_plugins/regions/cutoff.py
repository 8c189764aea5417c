"""How likely a proposal must be for it to be kept."""

from typing import Any

import numpy as np

from aggregation_hub import Blocks, BoolArray, FloatArray
from aggregation_hub_plugins.regions.marks import Proposals


def best_cutoff(chances: Blocks[FloatArray]) -> float:
    """The chance above which a proposal raises the F1 to be expected: half of the best F1.

    Each cutoff gives an F1, and half of that is a better cutoff, until it is the best. That takes a
    few steps (Dinkelbach, 1967).
    """
    cutoff = 0.0
    count, hits = chances.sum(_above, cutoff)
    real = hits
    while count and (better := hits / (count + real)) > cutoff:
        cutoff = better
        count, hits = chances.sum(_above, cutoff)
    return cutoff


def _above(chances: FloatArray, cutoff: float) -> tuple[int, float]:
    """How many proposals are above the cutoff, and how many of those should be real."""
    kept = chances[chances > cutoff]
    return len(kept), float(kept.sum())


def worth_keeping(proposals: Proposals[Any], chances: FloatArray, cutoff: float) -> BoolArray:
    """The proposals above the cutoff, and any that all the item's workers made."""
    return np.asarray((chances > cutoff) | (proposals.shares == 1))
