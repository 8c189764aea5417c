"""The model of Bradley and Terry (1952), with workers who differ in sharpness and in side bias."""

from typing import NamedTuple

import numpy as np

from aggregation_hub import Annotations, FloatArray, Preferences
from aggregation_hub_plugins.numerics.descent import Minimum, minimise
from aggregation_hub_plugins.preference.votes import LOG_ODDS_RANGE, Votes, chances_of

_GOLD_SHARPNESS = 4.0
"""The prior sharpness of gold, against a worker's 1."""
_INFORMATION = 1 / 6
"""An answer's Fisher information about its log-odds: p(1 - p), averaged over all chances p."""
_LEAST_SPREAD = 0.15
"""The prior's standard deviation of sharpness and of bias, where the workers seem all alike."""
_HIDDEN_SPREAD = 1.5
"""The scores were fitted to the same answers, and so hide some of how sharpness differs."""
_PRIOR_EVIDENCE = 2.0
"""Draws each spread towards 1, so that a handful of answers cannot make the workers alike."""
_FIRST_TOLERANCE = 1e-4
"""As a share of the loss. The first fit has only to show how far the workers differ."""
_TOLERANCE = 3e-7
"""As a share of the loss. It leaves about a hundredth of each parameter's standard error."""


class Fit(NamedTuple):
    scores: FloatArray
    """For each member."""
    sharpness: FloatArray
    """For each worker, the factor from a difference in score to their log-odds."""
    bias: FloatArray
    """For each worker, their log-odds of picking the left of two equal members."""
    converged: bool


def fit_scores(annotations: Annotations[Preferences], answers: Votes, max_iterations: int) -> Fit:
    """The maximum a posteriori fit under normal priors, centred on 1 for sharpness.

    A first fit takes the workers to be alike, and its errors show how far they really differ. With
    wide priors throughout, chance would make some workers look sharp and others reversed.
    """
    posterior = _Posterior(answers.with_gold(annotations))
    posterior.set_spreads(_LEAST_SPREAD, _LEAST_SPREAD)
    alike = minimise(posterior, posterior.prior_means, _FIRST_TOLERANCE, max_iterations)
    posterior.set_spreads(*_spreads(annotations, answers, posterior.fit_at(alike)))
    return posterior.fit_at(minimise(posterior, alike.point, _TOLERANCE, max_iterations))


def _spreads(
    annotations: Annotations[Preferences], answers: Votes, fit: Fit
) -> tuple[float, float]:
    """The standard deviations of the workers' sharpness and bias, by the method of moments."""
    gaps = answers.gaps(fit.scores)
    crowd_bias = np.average(fit.bias, weights=annotations.answers_per_worker)
    chances = chances_of(answers.of_pairs(gaps) + answers.leans(np.full_like(fit.bias, crowd_bias)))
    errors, variances = (
        answers.table(answers.wins - chances),
        answers.table(chances * (1 - chances)),
    )

    def spread(gradient: FloatArray, information: FloatArray) -> float:
        beyond_chance = gradient @ gradient - information.sum() + _PRIOR_EVIDENCE
        variance = beyond_chance / (information @ information + _PRIOR_EVIDENCE)
        return float(np.sqrt(np.clip(variance, _LEAST_SPREAD**2, 1)))

    of_sharpness = spread(errors.by_voter(gaps), variances.by_voter(gaps**2))
    of_bias = spread(errors.sided_by_voter(), variances.by_voter(np.ones_like(gaps)))
    return min(_HIDDEN_SPREAD * of_sharpness, 1), of_bias


class _Posterior:
    """The function to minimise. The last voter is the gold, who is sharp and saw no sides.

    A point of the search holds, in order: each member's score, each voter's sharpness, each voter's
    own bias, the crowd's bias, and the merit of being shown on the left.

    The last two exist because a better member that is always shown on the left looks just like a
    crowd that favours the left. So the crowd has a bias only as far as members change sides, and
    a member's prior score depends on the side that it keeps to.
    """

    def __init__(self, votes: Votes) -> None:
        self.votes, self.losses = votes, 1 - votes.wins
        members, voters = votes.member_count, len(votes.sides)
        self.scores = slice(members)
        self.sharpness = slice(members, members + voters)
        self.own_bias = slice(members + voters, members + 2 * voters)

        per_voter = votes.counts.by_voter(np.ones(len(votes.sizes)))
        answer_count = per_voter[:-1].sum()
        self.answer_shares = np.append(per_voter[:-1], 0) / answer_count

        # `leftness` runs from -1, always shown on the right, to 1, always on the left.
        per_member = votes.left_plus_right(votes.sizes.astype(float))
        surplus_on_left = votes.left_minus_right(votes.counts.sided_by_pair())
        self.leftness = surplus_on_left / per_member.clip(1)
        self.side_changing = 1 - np.abs(surplus_on_left).sum() / (2 * answer_count)

        # By parameter. The information is a first guess.
        on_crowd_bias = self.side_changing**2 * per_voter.sum()
        on_merit_of_left = votes.sizes @ votes.gaps(self.leftness) ** 2
        self.information = _INFORMATION * np.hstack(
            [per_member, per_voter, per_voter, on_crowd_bias, on_merit_of_left]
        )
        self.prior_precision = np.ones_like(self.information)
        self.prior_means = np.zeros_like(self.information)
        self.prior_means[self.sharpness] = np.append(np.ones(voters - 1), _GOLD_SHARPNESS)

    def set_spreads(self, of_sharpness: float, of_bias: float) -> None:
        """Sets the standard deviations of the voters' priors. Those of the other priors are 1."""
        self.prior_precision[self.sharpness] = of_sharpness**-2
        self.prior_precision[self.own_bias] = of_bias**-2

    def fit_at(self, minimum: Minimum) -> Fit:
        scores, sharpness, bias = self._unpack(minimum.point)
        return Fit(scores, sharpness[:-1], bias[:-1], minimum.converged)

    def loss_and_gradient(self, point: FloatArray) -> tuple[float, FloatArray]:
        """The negative log-posterior at a point of the search, and its gradient there."""
        votes, (scores, sharpness, bias) = self.votes, self._unpack(point)
        gaps = votes.gaps(scores)
        log_odds = votes.log_odds(gaps, sharpness, bias).clip(*LOG_ODDS_RANGE)
        chances = chances_of(log_odds)
        cross_entropy = (self.losses * log_odds - np.log(chances)).sum(dtype=float)

        # Laplace's approximation integrates each score out. Without its term, scores that rest on
        # few answers would bend to one worker, who would then look very sharp.
        precision = 1 + _INFORMATION * votes.left_plus_right(votes.counts.by_pair(sharpness**2))
        variances = (1 / precision).take(votes.left) + (1 / precision).take(votes.right)
        by_prior = self.prior_precision * (point - self.prior_means)
        penalty = (by_prior @ (point - self.prior_means) + np.log(precision).sum()) / 2

        errors = votes.table(chances - votes.wins)
        by_score = votes.left_minus_right(errors.by_pair(sharpness))
        by_sharpness = errors.by_voter(gaps)
        by_sharpness += _INFORMATION * sharpness * votes.counts.by_voter(variances)
        by_bias = errors.sided_by_voter()
        by_own_bias = by_bias - self.answer_shares * by_bias.sum()
        by_the_last_two = [self.side_changing * by_bias.sum(), by_score @ self.leftness]
        gradient = np.concatenate([by_score, by_sharpness, by_own_bias, by_the_last_two])
        return float(cross_entropy + penalty), gradient + by_prior

    def measure_curvature(self, point: FloatArray) -> None:
        """Takes the Fisher information of the members' and the voters' parameters at this point."""
        votes, (scores, sharpness, bias) = self.votes, self._unpack(point)
        gaps = votes.gaps(scores)
        chances = chances_of(votes.log_odds(gaps, sharpness, bias))
        variances = votes.table(chances * (1 - chances))
        self.information[self.scores] = votes.left_plus_right(variances.by_pair(sharpness**2))
        self.information[self.sharpness] = variances.by_voter(gaps**2)
        self.information[self.own_bias] = variances.by_voter(np.ones_like(gaps))

    def rough_step(self, point: FloatArray, gradient: FloatArray) -> FloatArray:
        """Moves each parameter by itself, and then all together in ways that no vote can see.

        Those are a shift of all scores, one of all own biases, and a trade of the scores' scale
        for sharpness. Only the priors resist them, so they would take many steps otherwise.
        """
        step = gradient / (self.prior_precision + self.information)
        for part in (self.scores, self.own_bias):
            step[part] += gradient[part].sum() / self.prior_precision[part].sum()
        trade = np.zeros_like(point)
        trade[self.scores], trade[self.sharpness] = -point[self.scores], point[self.sharpness]
        return np.asarray(step + trade * (trade @ gradient) / (trade**2 @ self.prior_precision))

    def _unpack(self, point: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The members' scores, and the voters' sharpness and bias, at a point of the search."""
        own_bias, (crowd_bias, merit_of_left) = point[self.own_bias], point[-2:]
        bias = own_bias - self.answer_shares @ own_bias + self.side_changing * crowd_bias
        return point[self.scores] + merit_of_left * self.leftness, point[self.sharpness], bias
