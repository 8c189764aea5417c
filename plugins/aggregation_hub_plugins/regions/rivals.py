"""The chance of each of several proposals of which only one can be right."""

from typing import NamedTuple

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.odds import logistic, logit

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
    guesswork: bool = False,
) -> Verdict:
    """EM for one accuracy per voter, whose mistakes fall evenly on the wrong options.

    With `guesswork`, some contests are murky: there all voters guess, and two who agree prove
    nothing. Their share is estimated too, and the accuracy is that on the other contests.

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
    others = np.broadcast_to(np.maximum(wrong_options, 1), sizes.shape)
    contested = np.bincount(contest, sizes > 1) > 0
    if_clear = chances = np.bincount(chosen)[chosen] / sizes
    murky: FloatArray = np.zeros(len(starts))
    for _ in range(max_iterations):
        evidence = np.where(np.isnan(known), 1 - murky[contest], 1) * checked
        right = np.bincount(
            voters, np.where(np.isnan(known), if_clear, known) * evidence, voter_count
        )
        counts = np.bincount(voters, evidence, voter_count)
        crowd = (right.sum() + 4) / (counts.sum() + 5)
        accuracy = (right + _PRIOR_VOTES * crowd) / (counts + _PRIOR_VOTES)
        hit = np.maximum(accuracy[voters], 1 / (others + 1))
        slip = (1 - hit) / others
        scores = np.bincount(chosen, np.log(hit / slip))
        best = np.maximum.reduceat(scores, starts)
        support = np.exp(scores - best[contest_of])
        total = np.bincount(contest_of, support)[contest] + unvoted * np.exp(-best)[contest]
        if_clear = support[chosen] / total
        if guesswork:
            # Each vote carries an even part of its contest's log-likelihood.
            unknown = np.log(slip) + (np.log(total / (others + 1)) + best[contest]) / sizes
            told = np.log(np.where(known == 1, hit, slip))
            per_vote = np.where(np.isnan(known), unknown, told) + np.log(others + 1)
            share = (murky @ contested + 0.5) / (contested.sum() + 10)
            murky = logistic(logit(share) - np.bincount(contest, per_vote))
        previous = chances
        chances = if_clear + murky[contest] * (1 / (wrong_options + 1) - if_clear)
        if converged := bool(np.abs(chances - previous).sum() <= TOLERANCE * len(chances)):
            break
    return Verdict(chances, accuracy, converged)
