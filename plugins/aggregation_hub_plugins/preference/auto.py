"""The default for preferences."""

import numpy as np
import scipy
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Consensus,
    Context,
    FloatArray,
    Preferences,
)
from aggregation_hub_plugins.preference.majority import LEFT, RIGHT, TIE
from aggregation_hub_plugins.preference.ranking import ranking
from aggregation_hub_plugins.preference.scores import WINS, Fit, fit_scores, sides_seen

_LEVEL = 1e-6
"""Margins and votes closer than this are equal, since the fit is no more precise."""
_MIN_VOTE = 0.01
"""The vote of a worker whose sharpness is 0 or less, so that every pair has some votes."""
_PRIOR_EVIDENCE = 10
"""Added to both sides of the estimate of the pairs' variance, which draws it toward 1."""
_PAIR_VARIANCE_RANGE = (0.25, 25)
"""Keeps that estimate, which is noisy and may be negative, to deviations from 0.5 to 5."""
_MARGIN_STEPS = 20
"""A fixed number of steps is safe, since none of them can overshoot."""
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
        fit = fit_scores(annotations, self.max_iterations)
        margin, left_is_ahead = _margins(annotations, fit)
        codes = annotations.values.codes
        weights = fit.sharpness.clip(_MIN_VOTE)[annotations.workers]
        votes = np.array(
            [annotations.sum_by_item(weights * (codes == code)) for code in (LEFT, RIGHT, TIE)]
        )

        # The margin picks a side, unless it is 0 or "tie" has the most votes.
        tie_lead = votes[TIE] - np.maximum(votes[LEFT], votes[RIGHT])
        level = np.abs(margin) < _LEVEL
        winners = np.where((tie_lead > _LEVEL) | level, TIE, np.where(margin > 0, LEFT, RIGHT))
        undecided = (np.abs(tie_lead) <= _LEVEL) | (level & (tie_lead < 0))

        # Unanimous answers stand, whatever the scores say.
        first = codes[annotations.offsets[:-1]]
        like_first = annotations.sum_by_item(codes == first[annotations.items])
        unanimous = like_first == annotations.answers_per_item
        winners = np.where(unanimous, first, winners)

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


def _margins(annotations: Annotations[Preferences], fit: Fit) -> tuple[FloatArray, FloatArray]:
    """For each pair, the left member's lead and the chance that it is truly ahead.

    The lead is the difference in score plus a normal random effect of the pair.
    """
    pairs, by_item = annotations.pairs, annotations.sum_by_item
    assert pairs is not None
    gaps = fit.scores[pairs.left] - fit.scores[pairs.right]
    sharpness = fit.sharpness[annotations.workers]
    lean = fit.bias[annotations.workers] * sides_seen(annotations)

    def derivatives(margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each answer's gradient of the log-likelihood, and its Fisher information."""
        chances = scipy.special.expit(sharpness * margins[annotations.items] + lean)
        residuals = WINS[annotations.values.codes] - chances
        return sharpness * residuals, sharpness**2 * chances * (1 - chances)

    variance = _pair_variance(annotations, *derivatives(gaps))
    # A logistic's curvature is at most 1/4, and a step that assumes as much cannot overshoot.
    max_curvature = by_item(sharpness**2) / 4 + 1 / variance
    margins = gaps
    for _ in range(_MARGIN_STEPS):
        gradient, information = derivatives(margins)
        margins = margins + (by_item(gradient) - (margins - gaps) / variance) / max_curvature
    precision = by_item(information) + 1 / (variance + 1)
    return margins, scipy.special.expit(_PROBIT_SCALE * margins * np.sqrt(precision))


def _pair_variance(
    annotations: Annotations[Preferences], gradient: FloatArray, information: FloatArray
) -> float:
    """The variance of the pairs' random effects, from how answers to one pair err together."""

    def cross_products(per_answer: FloatArray) -> float:
        """The sum of products over every two different answers to the same pair."""
        return float((annotations.sum_by_item(per_answer) ** 2).sum() - (per_answer**2).sum())

    observed = cross_products(gradient) + _PRIOR_EVIDENCE
    expected_at_variance_1 = cross_products(information) + _PRIOR_EVIDENCE
    return float(np.clip(observed / expected_at_variance_1, *_PAIR_VARIANCE_RANGE))
