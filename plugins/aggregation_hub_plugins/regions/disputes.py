"""Tells an item on which the workers are really split from one with the crowd's ordinary slips."""

from typing import NamedTuple

import numpy as np
import scipy

from aggregation_hub import BoolArray, FloatArray, IntArray

_SPLIT = 1 / 3
"""Workers are split when the smaller side has this share: 2 against 3, but not 1 against 3."""
_ORDINARY = 0.25
"""A split is ordinary if slips alone would cause one on this share of such items, or more."""


class Slips(NamedTuple):
    """The votes on the smaller side of their proposal, and all the votes."""

    minority: float
    votes: int


def count_slips(answer_counts: IntArray, items: IntArray, support: FloatArray) -> Slips:
    """The slips on these items together. The arguments are as for `contested_items`."""
    voters = answer_counts[items]
    return Slips(float(np.minimum(support, voters - support).sum()), int(voters.sum()))


def contested_items(
    answer_counts: IntArray, items: IntArray, support: FloatArray, crowd: Slips
) -> BoolArray:
    """For each item, whether it has a split vote that the crowd's rate of slips does not explain.

    `items` and `support` have each proposal's item and its number of votes. Here five workers agree
    on everything, except for one proposal on the second item and one slip on the third:

    >>> votes = np.full(3, 5), np.repeat([0, 1, 2], 3), np.array([5, 5, 5, 5, 5, 3, 5, 5, 4])
    >>> contested_items(*votes, count_slips(*votes)).tolist()
    [False, True, False]
    """
    voters = answer_counts[items]
    minority = np.minimum(support, voters - support)
    closest = np.zeros(len(answer_counts))
    np.maximum.at(closest, items, minority)

    # The rate comes from the other items, so that a dispute cannot excuse itself.
    proposals = np.bincount(items, minlength=len(answer_counts))
    slips, votes = np.bincount(items, minority, len(answer_counts)), proposals * answer_counts
    slip_rate = (crowd.minority - slips) / (crowd.votes - votes).clip(1)
    on_one_proposal = scipy.special.bdtrc(closest.astype(int) - 1, answer_counts, slip_rate)
    on_any_proposal = 1 - (1 - on_one_proposal) ** proposals
    return np.asarray((closest >= _SPLIT * answer_counts) & (on_any_proposal < _ORDINARY))
