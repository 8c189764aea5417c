"""How often workers mark a place: the hit rate where it holds a thing, or the false alarm rate.

A rate's log-odds are the sum of an effect of the class and one of the worker. Each effect is drawn
toward zero by a normal prior.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import scipy
from numpy.polynomial.hermite_e import hermegauss

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.regions.survey import Census, Survey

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


class ClassCounts(NamedTuple):
    """For each class, what to expect of its proposed places that are in one state."""

    places: FloatArray
    looks: FloatArray
    marks: FloatArray

    @classmethod
    def of(cls, survey: Survey, proposed: FloatArray) -> Self:
        """`proposed` has, here and below, each proposal's chance of being in the state."""
        proposals = survey.proposals
        return cls(
            survey.by_class(proposed),
            survey.by_class(proposed * proposals.annotations.answers_per_item[proposals.items]),
            survey.by_class(proposed * proposals.votes()),
        )


class WorkerCounts(NamedTuple):
    """For each worker, on all places in one state."""

    marks: FloatArray
    expected: FloatArray
    """The marks that a typical worker would have made."""
    looks: FloatArray


class PairSums(NamedTuple):
    """Over all pairs of looks at one proposed place, of the residuals of the looks."""

    covariance: float
    variance: float


@dataclass(frozen=True, eq=False)
class Rates:
    """The log-odds of a mark on places in one state: those that hold a thing, or the empty ones.

    They are fitted in stages: `of_classes`, `with_workers` and perhaps `with_unevenness`.
    """

    sizes: IntArray
    """Each number of answers that some item has."""
    proposed: FloatArray
    """For each class, the expected number of proposed places in the state."""
    unmarked: FloatArray
    """The expected number of unmarked places in the state, by size of item and by class."""
    by_class: FloatArray
    """For each class, the log-odds of a mark by a typical worker."""
    by_worker: FloatArray = field(default_factory=lambda: np.empty(0))
    """For each worker, what they add to that."""
    unevenness: float = 0.0
    """How much places differ in ease, as a standard deviation of their log-odds."""

    @classmethod
    def of_classes(
        cls, census: Census, counts: ClassCounts, unmarked: FloatArray, prior: Prior
    ) -> Self:
        """`unmarked` has the chance that a place without a proposal is in the state."""
        places = census.unmarked * unmarked
        by_class = class_log_odds(counts.marks, counts.looks + census.sizes @ places, prior)
        return cls(census.sizes, counts.places, places, by_class)

    def worker_counts(self, survey: Survey, proposed: FloatArray) -> WorkerCounts:
        rates, weights = scipy.special.expit(self.by_class), proposed[survey.looked_at]
        expected_marks = (proposed * rates[survey.classes])[survey.looked_at]
        return WorkerCounts(
            marks=survey.by_worker(weights * survey.seen),
            expected=survey.by_worker(expected_marks, self.unmarked @ rates),
            looks=survey.by_worker(weights, self.unmarked.sum(axis=1)),
        )

    def with_workers(self, counts: WorkerCounts) -> Self:
        return replace(self, by_worker=_shift(*counts, _WORKER_VARIANCE))

    def pair_sums(self, survey: Survey, proposed: FloatArray) -> PairSums:
        def sum_over_pairs(per_look: FloatArray) -> float:
            products = survey.by_proposal(per_look) ** 2 - survey.by_proposal(per_look**2)
            return float(proposed @ products)

        chances = scipy.special.expit(self._by_look(survey))
        deviations = np.sqrt(chances * (1 - chances))
        return PairSums(sum_over_pairs(survey.seen - chances), sum_over_pairs(deviations))

    def with_unevenness(self, sums: PairSums) -> Self:
        """It is the one under which two looks at a place would correlate as much as they do."""
        usual = float(np.average(self.by_class, weights=self.proposed + _TINY))
        by_level = scipy.special.expit(_at_level(usual, _UNEVENNESS_GRID[:, None], _LEVELS))
        mean = by_level @ _SHARES
        correlations = (by_level**2 @ _SHARES - mean**2) / (mean * (1 - mean))
        unevenness = np.interp(self._correlation_of_looks(sums), correlations, _UNEVENNESS_GRID)
        return replace(self, unevenness=float(unevenness))

    def log_chance_of_marks(self, survey: Survey) -> FloatArray:
        """For each proposal."""
        by_level = [
            log_share + survey.by_proposal(by_look * survey.seen - np.log1p(np.exp(by_look)))
            for log_share, by_look in self._at_each_level(self._by_look(survey))
        ]
        return np.asarray(np.logaddexp.reduce(by_level))

    def log_chance_of_no_mark(self) -> FloatArray:
        """By size of item and by class."""
        by_level = [
            log_share - np.outer(self.sizes, np.logaddexp(0, by_class))
            for log_share, by_class in self._at_each_level(self.by_class)
        ]
        return np.asarray(np.logaddexp.reduce(by_level))

    def _by_look(self, survey: Survey) -> FloatArray:
        """For each look, the log-odds of a mark by its worker."""
        return self.by_class[survey.classes][survey.looked_at] + self.by_worker[survey.lookers]

    def _at_each_level(self, log_odds: FloatArray) -> Iterator[tuple[float, FloatArray]]:
        """For each level of ease, the log of its share of the places, and the log-odds there."""
        levels = zip(_LEVELS, _SHARES, strict=True) if self.unevenness else [(0.0, 1.0)]
        for level, share in levels:
            yield np.log(share), _at_level(log_odds, self.unevenness, level)

    def _correlation_of_looks(self, sums: PairSums) -> float:
        """The correlation of the residuals of two looks at one place, over all such pairs."""
        rates = scipy.special.expit(self.by_class)
        unmarked_pairs = (self.sizes * (self.sizes - 1)) @ self.unmarked
        covariance = sums.covariance + unmarked_pairs @ rates**2
        variance = sums.variance + unmarked_pairs @ (rates * (1 - rates))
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
