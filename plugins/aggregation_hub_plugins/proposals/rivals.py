"""The chance of each of several proposals of which only one can be right."""

from typing import NamedTuple

import numpy as np

from aggregation_hub import FloatArray, IntArray

_PRIOR_VOTES = 5.0
"""Each voter starts with this many votes that are as good as the crowd's."""
TOLERANCE = 1e-4


class Verdict(NamedTuple):
    chances: FloatArray
    """For each vote, the chance that it is for the right option."""
    accuracy: FloatArray
    """For each voter, the chance that a vote is right."""
    converged: bool


def weigh_rivals(
    contests: IntArray,
    options: IntArray,
    voters: IntArray,
    known: FloatArray,
    *,
    voter_count: int,
    wrong_options: IntArray | int,
    max_iterations: int,
) -> Verdict:
    """EM for one accuracy per voter, whose mistakes fall evenly on the wrong options.

    Each array has an entry per vote. `known` is 1 or 0 where gold tells whether the vote is right,
    and otherwise NaN.
    """
    width = options.max(initial=0) + 1
    cells, chosen = np.unique(contests * width + options, return_inverse=True)
    _, starts, contest_of = np.unique(cells // width, return_index=True, return_inverse=True)
    contest = contest_of[chosen]
    sizes = np.bincount(contest)[contest]
    unvoted = np.maximum(wrong_options + 1 - np.bincount(contest_of)[contest], 0)
    # A vote that nothing can be checked against says nothing about its voter.
    checked = (sizes > 1) | ~np.isnan(known)
    counts = np.bincount(voters, checked, voter_count)
    chances = np.bincount(chosen)[chosen] / sizes
    for _ in range(max_iterations):
        right = np.bincount(
            voters, np.where(np.isnan(known), chances, known) * checked, voter_count
        )
        crowd = (right.sum() + 4) / (counts.sum() + 5)
        accuracy = (right + _PRIOR_VOTES * crowd) / (counts + _PRIOR_VOTES)
        odds = np.maximum(wrong_options, 1) * (accuracy / (1 - accuracy))[voters]
        scores = np.bincount(chosen, np.log(odds).clip(0))
        best = np.maximum.reduceat(scores, starts)
        support = np.exp(scores - best[contest_of])
        total = np.bincount(contest_of, support)[contest] + unvoted * np.exp(-best)[contest]
        previous, chances = chances, support[chosen] / total
        if converged := bool(np.abs(chances - previous).sum() <= TOLERANCE * len(chances)):
            break
    return Verdict(chances, accuracy, converged)
