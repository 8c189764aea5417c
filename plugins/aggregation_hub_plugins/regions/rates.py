"""How often workers mark the places in one state: those that hold a real thing, or the rest."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from aggregation_hub import FloatArray
from aggregation_hub_plugins.odds import logistic, logit
from aggregation_hub_plugins.regions.survey import Survey

_WORKER_VARIANCE = 1.0
"""How much workers' rates are thought to differ, in log-odds, before any answer is seen."""
_PRIOR_PAIRS = 20.0
"""Imagined pairs of independent looks at one place."""
_LEVELS, _WEIGHTS = hermegauss(5)
_SHARES = _WEIGHTS / _WEIGHTS.sum()
"""With `_LEVELS`, five points that stand in for the standard normal distribution."""


class Likelihood(NamedTuple):
    proposed: FloatArray
    """For each proposal, the log-chance of its marks."""
    unmarked: FloatArray
    """By size of item and by class, the log-chance of no mark."""


@dataclass(frozen=True, eq=False)
class Rates:
    """The log-odds of a mark, for places that are in the state as far as the weights say."""

    survey: Survey
    proposed: FloatArray
    """For each proposal, its weight."""
    unmarked: FloatArray
    """The weight of the unmarked places, by size of item and by class."""
    by_class: FloatArray
    by_look: FloatArray

    @classmethod
    def fit(
        cls,
        survey: Survey,
        proposed: FloatArray,
        unmarked: FloatArray,
        imagined: tuple[float, float],
    ) -> Self:
        """Takes each place's chance of being in the state, and imagined marks and non-marks."""
        proposals, places = survey.proposals, survey.unmarked * unmarked
        looks = survey.by_class(proposed * proposals.annotations.answers_per_item[proposals.items])
        marks = survey.by_class(proposed * proposals.votes())
        by_class = class_log_odds(marks, looks + survey.sizes @ places, imagined)
        rates, weights = logistic(by_class), proposed[survey.looked_at]
        by_worker = _shift(
            survey.by_worker(weights * survey.seen),
            survey.by_worker((proposed * rates[survey.classes])[survey.looked_at], places @ rates),
            survey.by_worker(weights, places.sum(axis=1)),
            _WORKER_VARIANCE,
        )
        by_look = by_class[survey.classes][survey.looked_at] + by_worker[survey.lookers]
        return cls(survey, proposed, places, by_class, by_look)

    def unevenness(self) -> float:
        """The standard deviation of places' own log-odds, from how looks at one place correlate."""
        survey, chances, rates = self.survey, logistic(self.by_look), logistic(self.by_class)
        unmarked_pairs = (survey.sizes * (survey.sizes - 1)) @ self.unmarked
        together, possible = (
            self.proposed @ (survey.by_proposal(part) ** 2 - survey.by_proposal(part**2)) + rest
            for part, rest in (
                (survey.seen - chances, unmarked_pairs @ rates**2),
                (np.sqrt(chances * (1 - chances)), unmarked_pairs @ (rates * (1 - rates))),
            )
        )
        trials = np.linspace(0, 2, 21)[:, None]
        usual = float(np.average(self.by_class, weights=survey.by_class(self.proposed) + 1e-9))
        by_level = logistic(_at_level(usual, trials, _LEVELS))
        mean = by_level @ _SHARES
        correlations = (by_level**2 @ _SHARES - mean**2) / (mean * (1 - mean))
        return float(np.interp(together / (possible + _PRIOR_PAIRS), correlations, trials[:, 0]))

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


def class_log_odds(
    events: FloatArray, trials: FloatArray, imagined: tuple[float, float]
) -> FloatArray:
    """Each class's rate, drawn toward the overall one by as much as the classes look alike."""
    rate = (events.sum() + imagined[0]) / (trials.sum() + sum(imagined))
    noise = trials * rate * (1 - rate)
    variance = (((events - trials * rate) ** 2 - noise).sum() + 1) / ((noise**2).sum() + 1)
    return logit(rate) + _shift(events, trials * rate, trials, float(np.clip(variance, 0.01, 2)))


def _shift(
    events: FloatArray, expected: FloatArray, trials: FloatArray, variance: float
) -> FloatArray:
    """How far a rate lies from the expected one in log-odds, under a prior with this variance."""
    rate = ((expected + 1e-9) / (trials + 2e-9)).clip(1e-9, 1 - 1e-9)
    imagined = 1 / (variance * rate * (1 - rate))
    return logit((events + imagined * rate) / (trials + imagined)) - logit(rate)


def _at_level(
    log_odds: FloatArray | float, unevenness: FloatArray | float, level: FloatArray | float
) -> FloatArray:
    """The log-odds at one level of ease, stretched so that the mean chance over levels stays."""
    return np.asarray(log_odds * np.sqrt(1 + (unevenness / 1.7) ** 2) + unevenness * level)
