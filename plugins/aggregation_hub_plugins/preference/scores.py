"""The model of Bradley and Terry (1952), with workers who differ in sharpness and in side bias."""

from typing import NamedTuple

import numpy as np
import scipy

from aggregation_hub import Annotations, FloatArray, IntArray, Preferences

WINS = np.array([1.0, 0.0, 0.5])
"""How much of a win each outcome is for the left member: left, right and tie."""

_GOLD_SHARPNESS = 4.0
"""The prior sharpness of gold, against a worker's 1."""
_INFORMATION = 1 / 6
"""An answer's Fisher information about its log-odds: p(1 - p), averaged over all chances p."""
_MIN_LOG_ODDS = -500
"""Keeps a chance from rounding to 0, whose logarithm would end the search."""
_LEAST_SPREAD = 0.15
"""The prior's standard deviation of sharpness and of bias, where the workers seem all alike."""
_HIDDEN_SPREAD = 1.5
"""The scores were fitted to the same answers, and so hide some of how sharpness differs."""
_PRIOR_EVIDENCE = 2.0
"""Draws each spread towards 1, so that a handful of answers cannot make the workers alike."""


class Fit(NamedTuple):
    scores: FloatArray
    """For each member."""
    sharpness: FloatArray
    """For each worker, the factor from a difference in score to their log-odds."""
    bias: FloatArray
    """For each worker, their log-odds of picking the left of two equal members."""
    converged: bool


def fit_scores(annotations: Annotations[Preferences], max_iterations: int) -> Fit:
    """The maximum a posteriori fit under normal priors, centred on 1 for sharpness.

    A first fit takes the workers to be alike, and its errors show how far they really differ. With
    wide priors throughout, chance would make some workers look sharp and others reversed.
    """
    alike = _fit(_Posterior(annotations, _LEAST_SPREAD, _LEAST_SPREAD), max_iterations)
    return _fit(_Posterior(annotations, *_spreads(annotations, alike)), max_iterations)


def _spreads(annotations: Annotations[Preferences], fit: Fit) -> tuple[float, float]:
    """The standard deviations of the workers' sharpness and bias, by the method of moments."""
    pairs, sides = annotations.pairs, sides_seen(annotations)
    assert pairs is not None
    gaps = (fit.scores[pairs.left] - fit.scores[pairs.right])[annotations.items]
    chances = scipy.special.expit(gaps + fit.bias[annotations.workers].mean() * sides)
    errors = WINS[annotations.values.codes] - chances

    def spread(slopes: FloatArray) -> float:
        gradient = annotations.sum_by_worker(errors * slopes)
        information = annotations.sum_by_worker(chances * (1 - chances) * slopes**2)
        beyond_chance = gradient @ gradient - information.sum() + _PRIOR_EVIDENCE
        variance = beyond_chance / (information @ information + _PRIOR_EVIDENCE)
        return float(np.sqrt(np.clip(variance, _LEAST_SPREAD**2, 1)))

    return min(_HIDDEN_SPREAD * spread(gaps), 1), spread(sides)


def _fit(posterior: "_Posterior", max_iterations: int) -> Fit:
    found = scipy.optimize.minimize(
        posterior.loss_and_gradient,
        np.zeros(len(posterior.units)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": max_iterations, "ftol": 1e-7, "gtol": 1e-6},
    )
    scores, sharpness, bias = posterior.unpack(found.x)
    workers = slice(posterior.voter_count - 1)
    return Fit(scores, sharpness[workers], bias[workers], found.nit < max_iterations)


def sides_seen(annotations: Annotations[Preferences]) -> FloatArray:
    """For each answer, 1 if the worker saw the pair in its own order, and -1 if reversed."""
    return np.where(annotations.columns.get("swapped", np.zeros(len(annotations))), -1.0, 1.0)


class _Posterior:
    """The function to minimise. Gold joins in as one last voter, who is sharp and saw no sides.

    A point of the search holds, in order: each member's score, each voter's sharpness less its
    prior, each voter's own bias, the crowd's bias, and the merit of being shown on the left.

    The last two exist because a better member that is always shown on the left looks just like a
    crowd that favours the left. So the crowd has a bias only as far as members change sides, and
    a member's prior score depends on the side that it keeps to.
    """

    def __init__(
        self, annotations: Annotations[Preferences], sharpness_spread: float, bias_spread: float
    ) -> None:
        pairs, gold = annotations.pairs, annotations.known
        assert pairs is not None
        self.member_count = len(pairs.member_ids)
        self.voter_count = annotations.worker_count + 1

        # By vote: the answers, then the gold.
        items = np.concatenate([annotations.items, gold.items])
        self.left, self.right = pairs.left[items], pairs.right[items]
        self.voters = np.append(annotations.workers, np.full(len(gold), annotations.worker_count))
        self.wins = WINS[np.concatenate([annotations.values.codes, gold.values.codes])]
        self.sides = np.concatenate([sides_seen(annotations), np.zeros(len(gold))])

        # By voter.
        self.prior_sharpness = np.append(np.ones(annotations.worker_count), _GOLD_SHARPNESS)
        self.answer_shares = np.append(annotations.answers_per_worker, 0) / len(annotations)

        # By member. `leftness` runs from -1, always shown on the right, to 1, always on the left.
        members = np.concatenate([self.left, self.right])
        votes_per_member = np.bincount(members, minlength=self.member_count)
        self.votes_by_member_and_voter = scipy.sparse.csr_array(
            (np.ones(len(members)), (members, np.tile(self.voters, 2))),
            (self.member_count, self.voter_count),
        )
        surplus_on_left = self._left_minus_right(self.sides)
        self.leftness = surplus_on_left / votes_per_member.clip(1)
        self.side_changing = 1 - np.abs(surplus_on_left).sum() / (2 * len(annotations))

        # By parameter, the standard deviation of its prior.
        self.spreads = np.repeat(
            [1, sharpness_spread, bias_spread, 1],
            [self.member_count, self.voter_count, self.voter_count, 2],
        )
        self.units = self._standard_errors(votes_per_member)

    def unpack(self, point: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The members' scores, and the voters' sharpness and bias, at a point of the search."""
        ends = np.cumsum([self.member_count, self.voter_count, self.voter_count, 1])
        score, extra_sharpness, own_bias, crowd_bias, merit_of_left = np.split(
            point * self.units, ends
        )
        bias = own_bias - self.answer_shares @ own_bias + self.side_changing * crowd_bias
        return score + merit_of_left * self.leftness, self.prior_sharpness + extra_sharpness, bias

    def loss_and_gradient(self, point: FloatArray) -> tuple[float, FloatArray]:
        """The negative log-posterior at a point of the search, and its gradient there."""
        parameters = point * self.units / self.spreads
        scores, sharpness, bias = self.unpack(point)
        gaps = scores[self.left] - scores[self.right]
        slopes = sharpness[self.voters]
        log_odds = (slopes * gaps + bias[self.voters] * self.sides).clip(_MIN_LOG_ODDS)
        chances = scipy.special.expit(log_odds)
        # Laplace's approximation integrates each score out. Without its term, scores that rest on
        # few answers would bend to one worker, who would then look very sharp.
        votes = self.votes_by_member_and_voter
        score_precision = 1 + _INFORMATION * (votes @ sharpness**2)

        cross_entropy = (1 - self.wins) @ log_odds - np.log(chances).sum()
        penalty = (parameters @ parameters + np.log(score_precision).sum()) / 2

        errors = chances - self.wins
        by_score = self._left_minus_right(errors * slopes)
        by_sharpness = self._sum_by_voter(errors * gaps)
        by_sharpness += _INFORMATION * sharpness * np.asarray(votes.T @ (1 / score_precision))
        by_bias = self._sum_by_voter(errors * self.sides)
        by_own_bias = by_bias - self.answer_shares * by_bias.sum()
        by_crowd_bias = self.side_changing * by_bias.sum()
        by_merit_of_left = by_score @ self.leftness
        gradient = np.hstack([by_score, by_sharpness, by_own_bias, by_crowd_bias, by_merit_of_left])
        return float(cross_entropy + penalty), (gradient + parameters / self.spreads) * self.units

    def _standard_errors(self, votes_per_member: IntArray) -> FloatArray:
        """Each parameter's rough standard error. A search in these units is much shorter."""
        per_voter = np.bincount(self.voters, minlength=self.voter_count)
        on_crowd_bias = self.side_changing**2 * len(self.voters)
        on_merit_of_left = ((self.leftness[self.left] - self.leftness[self.right]) ** 2).sum()
        votes = np.hstack([votes_per_member, per_voter, per_voter, on_crowd_bias, on_merit_of_left])
        return np.asarray((self.spreads**-2.0 + _INFORMATION * votes) ** -0.5)

    def _left_minus_right(self, per_vote: FloatArray) -> FloatArray:
        """For each member, the sum over votes where it is the pair's left, less where its right."""
        as_left = np.bincount(self.left, per_vote, self.member_count)
        as_right = np.bincount(self.right, per_vote, self.member_count)
        return np.asarray(as_left - as_right, dtype=float)

    def _sum_by_voter(self, per_vote: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(self.voters, per_vote, self.voter_count), dtype=float)
