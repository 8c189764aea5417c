"""The chance of each of several proposals of which only one can be right."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.regions.rates import Prior

_PRIOR_VOTES = 5.0
"""Each voter starts with this many votes that are as good as the crowd's."""
_ACCURACY_PRIOR = Prior(events=4.0, non_events=1.0)
"""Before any evidence the crowd is right four times in five, so a lone vote is believed."""
_MURKY_PRIOR = Prior(events=0.5, non_events=9.5)
"""Before any evidence one contest in twenty is murky."""
TOLERANCE = 1e-4
"""EM stops when the chances move by no more than this on average."""


class Verdict(NamedTuple):
    chances: FloatArray
    """For each vote, the chance that it is for the right option."""
    accuracy: FloatArray
    """For each voter, the chance that a vote is right."""
    converged: bool


@dataclass(frozen=True, eq=False)
class _Ballots:
    """The votes, numbered by contest and by candidate: an option that got a vote in a contest."""

    contest: IntArray
    """For each vote, its contest."""
    candidate: IntArray
    """For each vote, its candidate."""
    contest_of_candidate: IntArray
    starts: IntArray
    """For each contest, its first candidate."""
    turnout: IntArray
    """For each vote, the number of votes in its contest."""
    unvoted: IntArray
    """For each vote, the number of options in its contest that nobody chose."""

    @classmethod
    def of(cls, contests: IntArray, options: IntArray, wrong_options: IntArray | int) -> Self:
        width = options.max(initial=0) + 1
        cells, candidate = np.unique(contests * width + options, return_inverse=True)
        _, starts, contest_of = np.unique(cells // width, return_index=True, return_inverse=True)
        contest = contest_of[candidate]
        unvoted = np.maximum(wrong_options + 1 - np.bincount(contest_of)[contest], 0)
        return cls(contest, candidate, contest_of, starts, np.bincount(contest)[contest], unvoted)

    def posterior(self, log_odds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For each vote, the chance that it is right, and the log of its contest's normaliser."""
        scores = np.bincount(self.candidate, log_odds)
        best = np.maximum.reduceat(scores, self.starts)
        support = np.exp(scores - best[self.contest_of_candidate])
        total = np.bincount(self.contest_of_candidate, support)[self.contest]
        total = total + self.unvoted * np.exp(-best)[self.contest]
        return support[self.candidate] / total, np.log(total) + best[self.contest]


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
    ballots = _Ballots.of(contests, options, wrong_options)
    contest, unknown = ballots.contest, np.isnan(known)
    # A vote that nothing can be checked against says nothing about its voter.
    checked = (ballots.turnout > 1) | ~unknown
    contested = np.bincount(contest, ballots.turnout > 1) > 0
    others = np.broadcast_to(np.maximum(wrong_options, 1), contest.shape)
    chances: FloatArray = np.bincount(ballots.candidate)[ballots.candidate] / ballots.turnout
    if_clear = chances
    murky: FloatArray = np.zeros(len(ballots.starts))
    for _ in range(max_iterations):
        evidence = np.where(unknown, 1 - murky[contest], 1) * checked
        accuracy = _accuracy(voters, np.where(unknown, if_clear, known), evidence, voter_count)
        hit = np.maximum(accuracy[voters], 1 / (others + 1))
        slip = (1 - hit) / others
        if_clear, normaliser = ballots.posterior(np.log(hit / slip))
        if guesswork:
            # Each vote carries an even part of its contest's log-likelihood.
            without_gold = np.log(slip) + (normaliser - np.log(others + 1)) / ballots.turnout
            with_gold = np.log(np.where(known == 1, hit, slip))
            against_guessing = np.where(unknown, without_gold, with_gold) + np.log(others + 1)
            share = _MURKY_PRIOR.mean(float(murky @ contested), contested.sum())
            murky = scipy.special.expit(
                scipy.special.logit(share) - np.bincount(contest, against_guessing)
            )
        previous = chances
        chances = if_clear + murky[contest] * (1 / (wrong_options + 1) - if_clear)
        if converged := bool(np.abs(chances - previous).sum() <= TOLERANCE * len(chances)):
            break
    return Verdict(chances, accuracy, converged)


def _accuracy(
    voters: IntArray, is_right: FloatArray, evidence: FloatArray, voter_count: int
) -> FloatArray:
    """Each voter's share of right votes, weighted by `evidence` and drawn toward the crowd's."""
    right = np.bincount(voters, is_right * evidence, voter_count)
    counts = np.bincount(voters, evidence, voter_count)
    crowd = _ACCURACY_PRIOR.mean(right.sum(), counts.sum())
    return np.asarray((right + _PRIOR_VOTES * crowd) / (counts + _PRIOR_VOTES))
