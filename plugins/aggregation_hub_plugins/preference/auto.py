"""The default for preferences."""

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Consensus,
    Context,
    FloatArray,
    Preferences,
)
from aggregation_hub.provisional import one_blas_thread
from aggregation_hub_plugins.preference.majority import LEFT, RIGHT, TIE, tally
from aggregation_hub_plugins.preference.ranking import ranking
from aggregation_hub_plugins.preference.scores import Fit, fit_scores
from aggregation_hub_plugins.preference.votes import Votes, chances_of

_LEVEL = 1e-6
"""Margins and votes closer than this are equal, since the fit is no more precise."""
_MIN_VOTE = 0.01
"""The vote of a worker whose sharpness is 0 or less, so that every pair has some votes."""
_PRIOR_EVIDENCE = 10
"""Added to both sides of the estimate of the pairs' variance, which draws it toward 1."""
_PAIR_VARIANCE_RANGE = (0.25, 25)
"""Keeps that estimate, which is noisy and may be negative, to deviations from 0.5 to 5."""
_MARGIN_STEPS = 20
"""It is safe to stop after any number of steps, since none of them can overshoot."""
_MARGIN_TOLERANCE = 1e-3
"""In log-odds. Steps stop sooner if no margin moves by this much."""
_PROBIT_SCALE = 1.7
"""expit(1.7 x) is within 0.01 of the normal distribution function."""


class Auto(Aggregator[Preferences]):
    """Fits a score to each thing, and to each worker a sharpness and a bias for one side.

    The log-odds that a worker picks the left side are their bias plus their sharpness times the
    difference in score. Sharpness is their weight: 0 for one who guesses, and negative for one who
    reverses. A pair's winner comes from the scores, corrected by the answers on that pair.
    """

    name = "auto"

    max_iterations: PositiveInt = 2000
    """The most steps to take."""

    def aggregate(
        self, annotations: Annotations[Preferences], context: Context
    ) -> Consensus[Preferences]:
        answers = Votes.of(annotations)
        with one_blas_thread():  # Waking more for each short product would take most of the time.
            fit = fit_scores(annotations, answers, self.max_iterations)
            margin, left_is_ahead = _margins(answers, fit)
        votes = tally(annotations, fit.sharpness.clip(_MIN_VOTE).take(annotations.workers))

        # The margin picks a side, unless it is 0 or "tie" has the most votes.
        tie_lead = votes[TIE] - np.maximum(votes[LEFT], votes[RIGHT])
        level = np.abs(margin) < _LEVEL
        winners = np.where((tie_lead > _LEVEL) | level, TIE, np.where(margin > 0, LEFT, RIGHT))
        undecided = (np.abs(tie_lead) <= _LEVEL) | (level & (tie_lead < 0))

        # Unanimous answers stand, whatever the scores say.
        unanimous = np.count_nonzero(votes, axis=0) == 1
        winners = np.where(unanimous, annotations.values.codes[annotations.offsets[:-1]], winners)

        draws = votes[TIE] / votes.sum(axis=0)
        chances = [left_is_ahead * (1 - draws), (1 - left_is_ahead) * (1 - draws), draws]
        return Consensus(
            values=annotations.values.with_codes(winners),
            confidence=np.choose(winners, chances),
            tied=undecided & ~unanimous,
            weights=fit.sharpness,
            converged=fit.converged,
            worker_columns={"left_bias": fit.bias},
            tables=ranking(annotations, fit.scores, context),
        )


def _margins(answers: Votes, fit: Fit) -> tuple[FloatArray, FloatArray]:
    """For each pair, the left member's lead and the chance that it is truly ahead.

    The lead is the difference in score plus a normal random effect of the pair.
    """
    gaps = answers.gaps(fit.scores)
    sharpness, lean = answers.of_voters(fit.sharpness), answers.leans(fit.bias)

    def chances_at(margins: FloatArray) -> FloatArray:
        return chances_of(sharpness * answers.of_pairs(margins) + lean)

    variance = _pair_variance(answers, fit.sharpness, chances_at(gaps))
    # A logistic's curvature is at most 1/4, and a step that assumes as much cannot overshoot.
    max_curvature = answers.counts.by_pair(fit.sharpness**2) / 4 + 1 / variance
    margins = gaps
    for _ in range(_MARGIN_STEPS):
        chances = chances_at(margins)
        gradient = answers.table(answers.wins - chances).by_pair(fit.sharpness)
        step = (gradient - (margins - gaps) / variance) / max_curvature
        margins = margins + step
        if np.abs(step).max() < _MARGIN_TOLERANCE:
            break
    information = answers.table(chances * (1 - chances)).by_pair(fit.sharpness**2)
    precision = information + 1 / (variance + 1)
    return margins, chances_of(_PROBIT_SCALE * margins * np.sqrt(precision))


def _pair_variance(answers: Votes, sharpness: FloatArray, chances: FloatArray) -> float:
    """The variance of the pairs' random effects, from how answers to one pair err together."""

    def cross_products(per_answer: FloatArray, per_worker: FloatArray) -> float:
        """The sum over every two different answers to one pair, of both factors of both."""
        sums = answers.table(per_answer).by_pair(per_worker)
        return float(sums @ sums - answers.table(per_answer**2).by_pair(per_worker**2).sum())

    observed = cross_products(answers.wins - chances, sharpness) + _PRIOR_EVIDENCE
    expected_at_variance_1 = cross_products(chances * (1 - chances), sharpness**2) + _PRIOR_EVIDENCE
    return float(np.clip(observed / expected_at_variance_1, *_PAIR_VARIANCE_RANGE))
