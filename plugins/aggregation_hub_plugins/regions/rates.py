"""How often workers mark a place: the hit rate where it holds a thing, or the false alarm rate.

A rate's log-odds are the sum of an effect of the class and one of the worker. Each effect is drawn
toward zero by a normal prior.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.polynomial.hermite_e import hermegauss

from aggregation_hub import FloatArray
from aggregation_hub_plugins.regions.survey import Survey

_WORKER_VARIANCE = 1.0
"""How much workers' rates are thought to differ, in log-odds, before any answer is seen."""
_PRIOR_PAIRS = 20.0
"""Imagined pairs of independent looks at one place, so that a small job shows no unevenness."""
_CLASS_VARIANCE_RANGE = (0.01, 2.0)
"""Bounds on how much classes differ in log-odds, since the estimate from a few is noisy."""
_UNEVENNESS_GRID = np.linspace(0, 2, 21)
"""The standard deviations tried. At 2, an easy place already has 55 times a hard one's odds."""
_LOGISTIC_SCALE = 1.7
"""The logistic curve of 1.7 x is close to the normal distribution function of x."""
_TINY = 1e-9
"""Keeps rates away from 0 and 1, and weights from adding up to 0."""
_LEVELS, _WEIGHTS = hermegauss(5)
_SHARES = _WEIGHTS / _WEIGHTS.sum()
"""With `_LEVELS`, five points that stand in for the standard normal distribution."""


class Prior(NamedTuple):
    """A beta prior on a rate, as imagined counts."""

    events: float
    non_events: float

    def mean(self, events: float, trials: float) -> FloatArray:
        """The posterior mean of the rate, after this many events in this many trials."""
        return np.asarray((events + self.events) / (trials + sum(self)))


class Likelihood(NamedTuple):
    proposed: FloatArray
    """For each proposal, the log-chance of its marks."""
    unmarked: FloatArray
    """By size of item and by class, the log-chance of no mark."""


@dataclass(frozen=True, eq=False)
class Rates:
    """The log-odds of a mark on places in one state: those that hold a thing, or the empty ones."""

    survey: Survey
    proposed: FloatArray
    """For each proposal, the chance that it is in the state."""
    unmarked: FloatArray
    """The expected number of unmarked places in the state, by size of item and by class."""
    by_class: FloatArray
    """For each class, the log-odds of a mark by a typical worker."""
    by_look: FloatArray
    """For each look, the log-odds of a mark by its worker."""

    @classmethod
    def fit(
        cls,
        survey: Survey,
        proposed: FloatArray,
        unmarked: FloatArray,
        prior: Prior,
    ) -> Self:
        """The rates, given each proposed and each unmarked place's chance of being in the state."""
        proposals, places = survey.proposals, survey.unmarked * unmarked
        looks = survey.by_class(proposed * proposals.annotations.answers_per_item[proposals.items])
        marks = survey.by_class(proposed * proposals.votes())
        by_class = class_log_odds(marks, looks + survey.sizes @ places, prior)
        rates, weights = scipy.special.expit(by_class), proposed[survey.looked_at]
        expected_marks = (proposed * rates[survey.classes])[survey.looked_at]
        by_worker = _shift(
            events=survey.by_worker(weights * survey.seen),
            expected=survey.by_worker(expected_marks, places @ rates),
            trials=survey.by_worker(weights, places.sum(axis=1)),
            variance=_WORKER_VARIANCE,
        )
        by_look = by_class[survey.classes][survey.looked_at] + by_worker[survey.lookers]
        return cls(survey, proposed, places, by_class, by_look)

    def unevenness(self) -> float:
        """How much places differ in ease, as a standard deviation of their log-odds.

        It is the one under which two looks at a place would correlate as much as they do.
        """
        weights = self.survey.by_class(self.proposed) + _TINY
        usual = float(np.average(self.by_class, weights=weights))
        by_level = scipy.special.expit(_at_level(usual, _UNEVENNESS_GRID[:, None], _LEVELS))
        mean = by_level @ _SHARES
        correlations = (by_level**2 @ _SHARES - mean**2) / (mean * (1 - mean))
        return float(np.interp(self._correlation_of_looks(), correlations, _UNEVENNESS_GRID))

    def likelihood(self, unevenness: float) -> Likelihood:
        """The log-chance of what was seen, if places' own log-odds have this standard deviation."""
        survey, proposed, unmarked = self.survey, [], []
        for level, share in zip(_LEVELS, _SHARES, strict=True) if unevenness else [(0.0, 1.0)]:
            by_look, by_class = (
                _at_level(log_odds, unevenness, level) for log_odds in (self.by_look, self.by_class)
            )
            per_look = by_look * survey.seen - np.log1p(np.exp(by_look))
            proposed.append(np.log(share) + survey.by_proposal(per_look))
            unmarked.append(np.log(share) - np.outer(survey.sizes, np.logaddexp(0, by_class)))
        return Likelihood(np.logaddexp.reduce(proposed), np.logaddexp.reduce(unmarked))

    def _correlation_of_looks(self) -> float:
        """The correlation of the residuals of two looks at one place, over all such pairs."""
        survey, chances, rates = (
            self.survey,
            scipy.special.expit(self.by_look),
            scipy.special.expit(self.by_class),
        )

        def sum_over_pairs(per_look: FloatArray) -> float:
            products = survey.by_proposal(per_look) ** 2 - survey.by_proposal(per_look**2)
            return float(self.proposed @ products)

        unmarked_pairs = (survey.sizes * (survey.sizes - 1)) @ self.unmarked
        covariance = sum_over_pairs(survey.seen - chances) + unmarked_pairs @ rates**2
        deviations = np.sqrt(chances * (1 - chances))
        variance = sum_over_pairs(deviations) + unmarked_pairs @ (rates * (1 - rates))
        return float(covariance / (variance + _PRIOR_PAIRS))


def class_log_odds(events: FloatArray, trials: FloatArray, prior: Prior) -> FloatArray:
    """The log-odds of each class's rate, drawn toward the overall rate (empirical Bayes)."""
    rate = prior.mean(events.sum(), trials.sum())
    expected = trials * rate
    # Classes differ by as much as their counts scatter beyond binomial noise.
    noise = expected * (1 - rate)
    excess = ((events - expected) ** 2 - noise).sum()
    variance = float(np.clip((excess + 1) / ((noise**2).sum() + 1), *_CLASS_VARIANCE_RANGE))
    return np.asarray(scipy.special.logit(rate) + _shift(events, expected, trials, variance))


def _shift(
    events: FloatArray, expected: FloatArray, trials: FloatArray, variance: float
) -> FloatArray:
    """How far a rate lies from the expected one in log-odds, under a prior with this variance."""
    rate = ((expected + _TINY) / (trials + 2 * _TINY)).clip(_TINY, 1 - _TINY)
    imagined = 1 / (variance * rate * (1 - rate))
    smoothed = (events + imagined * rate) / (trials + imagined)
    return np.asarray(scipy.special.logit(smoothed) - scipy.special.logit(rate))


def _at_level(
    log_odds: FloatArray | float, unevenness: FloatArray | float, level: FloatArray | float
) -> FloatArray:
    """The log-odds at one level of ease, stretched so that the mean chance over levels stays."""
    stretch = np.sqrt(1 + (unevenness / _LOGISTIC_SCALE) ** 2)
    return np.asarray(log_odds * stretch + unevenness * level)
