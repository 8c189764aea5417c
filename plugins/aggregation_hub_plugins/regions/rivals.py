"""The chance of each of several proposals of which only one can be right."""

from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import scipy

from aggregation_hub import Blocks, BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.regions.rates import Prior

_PRIOR_VOTES = 5.0
"""Each voter starts with this many votes that are as good as the crowd's."""
_ACCURACY_PRIOR = Prior(events=4.0, non_events=1.0)
"""Before any evidence the crowd is right four times in five, so a lone vote is believed."""
_MURKY_PRIOR = Prior(events=0.5, non_events=9.5)
"""Before any evidence one contest in twenty is murky."""
TOLERANCE = 1e-4
"""EM stops when the chances move by no more than this on average."""


class Votes(NamedTuple):
    """A block's votes, with an entry for each. Only voters have the same codes in all blocks."""

    contests: IntArray
    options: IntArray
    voters: IntArray
    known: FloatArray
    """1 or 0 where gold tells whether the vote is right, and otherwise NaN."""
    wrong_options: IntArray | int


class Verdict(NamedTuple):
    chances: Blocks[FloatArray]
    """For each vote, the chance that it is for the right option."""
    accuracy: FloatArray
    """For each voter, the chance that a vote is right."""
    converged: bool


@dataclass(frozen=True, eq=False)
class _Ballots:
    """The votes, numbered by contest and by candidate: an option that got a vote in a contest."""

    votes: Votes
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
    is_contested: BoolArray
    """For each contest, whether it has several votes."""

    @classmethod
    def of(cls, votes: Votes) -> Self:
        width = votes.options.max(initial=0) + 1
        cells, candidate = np.unique(votes.contests * width + votes.options, return_inverse=True)
        _, starts, contest_of = np.unique(cells // width, return_index=True, return_inverse=True)
        contest = contest_of[candidate]
        unvoted = np.maximum(votes.wrong_options + 1 - np.bincount(contest_of)[contest], 0)
        sizes = np.bincount(contest)
        return cls(
            votes, contest, candidate, contest_of, starts, sizes[contest], unvoted, sizes > 1
        )

    def posterior(self, log_odds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """For each vote, the chance that it is right, and the log of its contest's normaliser."""
        scores = np.bincount(self.candidate, log_odds)
        best = np.maximum.reduceat(scores, self.starts)
        support = np.exp(scores - best[self.contest_of_candidate])
        total = np.bincount(self.contest_of_candidate, support)[self.contest]
        total = total + self.unvoted * np.exp(-best)[self.contest]
        return support[self.candidate] / total, np.log(total) + best[self.contest]


class _Belief(NamedTuple):
    ballots: _Ballots
    chances: FloatArray
    """For each vote, the chance that it is right."""
    if_clear: FloatArray
    """The same, if its contest is not murky."""
    murky: FloatArray
    """For each contest, the chance that it is murky."""
    moved: float = 0.0
    """By how much the last step changed `chances`, in all."""


class _Counts(NamedTuple):
    right: FloatArray
    """For each voter, how many of `checked` are right."""
    checked: FloatArray
    """For each voter, the votes that tell of their accuracy."""
    murky: float
    """How many of `contested` are murky."""
    contested: int
    """The contests with several votes."""
    moved: float
    votes: int

    @property
    def accuracy(self) -> FloatArray:
        """Each voter's share of right votes, drawn toward the crowd's."""
        crowd = _ACCURACY_PRIOR.mean(self.right.sum(), self.checked.sum())
        return np.asarray((self.right + _PRIOR_VOTES * crowd) / (self.checked + _PRIOR_VOTES))


def weigh_rivals(
    blocks: Blocks[Votes], *, voter_count: int, max_iterations: int, guesswork: bool = False
) -> Verdict:
    """EM for one accuracy per voter, whose mistakes fall evenly on the wrong options.

    With `guesswork`, some contests are murky: there all voters guess, and two who agree prove
    nothing. Their share is estimated too, and the accuracy is that on the other contests.
    """
    beliefs = blocks.map(_from_votes)
    counts = beliefs.sum(_count, voter_count)
    for _ in range(max_iterations):
        accuracy = counts.accuracy
        murky_share = _MURKY_PRIOR.mean(counts.murky, counts.contested) if guesswork else None
        beliefs = beliefs.map(_revised, accuracy, murky_share)
        counts = beliefs.sum(_count, voter_count)
        if converged := counts.moved <= TOLERANCE * counts.votes:
            break
    return Verdict(beliefs.map(attrgetter("chances")), accuracy, converged)


def _from_votes(votes: Votes) -> _Belief:
    ballots = _Ballots.of(votes)
    shares = np.bincount(ballots.candidate)[ballots.candidate] / ballots.turnout
    return _Belief(ballots, shares, shares, np.zeros(len(ballots.starts)))


def _count(belief: _Belief, voter_count: int) -> _Counts:
    ballots, (_, _, voters, known, _) = belief.ballots, belief.ballots.votes
    unknown = np.isnan(known)
    # A vote that nothing can be checked against says nothing about its voter.
    evidence = np.where(unknown, (1 - belief.murky[ballots.contest]) * (ballots.turnout > 1), 1)
    is_right = np.where(unknown, belief.if_clear, known)
    return _Counts(
        right=np.asarray(np.bincount(voters, is_right * evidence, voter_count), float),
        checked=np.asarray(np.bincount(voters, evidence, voter_count), float),
        murky=float(belief.murky @ ballots.is_contested),
        contested=int(ballots.is_contested.sum()),
        moved=belief.moved,
        votes=len(voters),
    )


def _revised(belief: _Belief, accuracy: FloatArray, murky_share: FloatArray | None) -> _Belief:
    ballots, (_, _, voters, known, wrong_options) = belief.ballots, belief.ballots.votes
    others = np.maximum(wrong_options, 1)
    hit = np.maximum(accuracy[voters], 1 / (others + 1))
    slip = (1 - hit) / others
    if_clear, normaliser = ballots.posterior(np.log(hit / slip))
    murky = belief.murky
    if murky_share is not None:
        # Each vote carries an even part of its contest's log-likelihood.
        without_gold = np.log(slip) + (normaliser - np.log(others + 1)) / ballots.turnout
        with_gold = np.log(np.where(known == 1, hit, slip))
        against_guessing = np.where(np.isnan(known), without_gold, with_gold) + np.log(others + 1)
        murky = scipy.special.expit(
            scipy.special.logit(murky_share) - np.bincount(ballots.contest, against_guessing)
        )
    chances = if_clear + murky[ballots.contest] * (1 / (wrong_options + 1) - if_clear)
    return _Belief(ballots, chances, if_clear, murky, float(np.abs(chances - belief.chances).sum()))
