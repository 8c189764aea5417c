"""The chance that each proposal is real, from how often workers find things and invent them.

Nobody proposes the things that everyone missed, so the places without a proposal count too. That
is what lets the miss rate be estimated, as in a capture-recapture survey.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.proposals.marks import Proposals, expand

_ROOM = 100
"""Places per proposal where things can be drawn freely: inventions then rarely coincide."""
_WORKER_VARIANCE = 1.0
"""How much workers' rates are thought to differ, in log-odds, before any answer is seen."""
_TOLERANCE = 1e-3
"""Loose, because with one or two answers an item the rates could drift for ever."""


class Detection(NamedTuple):
    real: FloatArray
    """For each proposal, the chance that it is real."""
    weights: FloatArray
    """For each worker, the F1 that their marks can expect."""
    columns: dict[str, FloatArray]
    """Each worker's `precision` and `recall`."""
    converged: bool


def detect(
    proposals: Proposals[Any],
    classes: IntArray,
    known: FloatArray,
    *,
    drawn_freely: bool,
    max_iterations: int,
) -> Detection:
    """EM for a hit rate and a false alarm rate, each with an effect per worker and per class.

    Args:
        classes: For each proposal, its class, counted from 0.
        known: For each proposal, 1 or 0 where gold tells whether it is real, and otherwise NaN.
        drawn_freely: Whether an item has room for many things of a class, rather than for one.
    """
    if not len(proposals):
        ones = np.ones(proposals.annotations.worker_count)
        return Detection(np.empty(0), ones, {"precision": ones, "recall": ones}, True)
    survey = _Survey.of(proposals, classes, drawn_freely)
    real = np.where(np.isnan(known), proposals.shares, known)
    hidden: FloatArray = np.zeros(survey.unmarked.shape)
    for _ in range(max_iterations):
        prior = survey.prior(real, hidden)
        if_real = survey.likelihood(real, hidden, (3.0, 1.0))
        if_false = survey.likelihood(1 - real, 1 - hidden, (0.1, 3.0))
        chances = _logistic(prior[classes] + if_real[0] - if_false[0])
        previous, real = real, np.where(np.isnan(known), chances, known)
        hidden = _logistic(prior + if_real[1] - if_false[1])
        if converged := bool(np.abs(real - previous).mean() < _TOLERANCE):
            break
    return _score_workers(survey, real, hidden, converged)


def worth_keeping(proposals: Proposals[Any], chances: FloatArray) -> BoolArray:
    """The proposals that raise the F1 to be expected, and any that all the item's workers made.

    A proposal raises it if its chance is over half of that F1.
    """
    ordered = np.sort(chances)[::-1]
    expected = 2 * np.cumsum(ordered) / (np.arange(len(ordered)) + 1 + ordered.sum())
    return np.asarray((chances > expected.max(initial=0) / 2) | (proposals.shares == 1))


@dataclass(frozen=True, eq=False)
class _Survey:
    """Every look that an answer had at a proposal, and a count of the places that none marked."""

    proposals: Proposals[Any]
    classes: IntArray
    looked_at: IntArray
    """For each look, its proposal."""
    lookers: IntArray
    """For each look, its worker."""
    seen: BoolArray
    """For each look, whether it ended in a mark."""
    sizes: IntArray
    """Each number of answers that some item has."""
    size_of_item: IntArray
    unmarked: FloatArray
    """Places without a proposal, by the size of their item and by class."""

    @classmethod
    def of(cls, proposals: Proposals[Any], classes: IntArray, drawn_freely: bool) -> Self:
        annotations, items, marked = proposals.annotations, proposals.items, proposals.marked
        looked_at, answers = expand(annotations.offsets, items)
        first_look = np.searchsorted(looked_at, marked)
        seen = np.zeros(len(answers), dtype=bool)
        seen[first_look + proposals.answers - answers[first_look]] = True
        sizes, size_of_item = np.unique(annotations.answers_per_item, return_inverse=True)
        taken = np.zeros((len(sizes), classes.max() + 1))
        np.add.at(taken, (size_of_item[items], classes), 1)
        room = (
            _ROOM * np.maximum(taken.sum(axis=0) / annotations.item_count, 1) if drawn_freely else 1
        )
        unmarked = (np.bincount(size_of_item)[:, None] * room - taken).clip(0)
        workers = annotations.workers[answers]
        return cls(proposals, classes, looked_at, workers, seen, sizes, size_of_item, unmarked)

    def by_class(self, per_proposal: FloatArray | None) -> FloatArray:
        return np.asarray(np.bincount(self.classes, per_proposal), dtype=float)

    def by_worker(self, per_look: FloatArray, per_size: FloatArray | None = None) -> FloatArray:
        """Adds up over each worker's looks, and over their part of a sum for each size of item."""
        annotations = self.proposals.annotations
        sums = np.asarray(np.bincount(self.lookers, per_look, annotations.worker_count))
        if per_size is None:
            return sums
        per_item = (per_size / np.bincount(self.size_of_item))[self.size_of_item]
        return sums + annotations.sum_by_worker(per_item[annotations.items])

    def prior(self, real: FloatArray, hidden: FloatArray) -> FloatArray:
        """For each class, the log-odds that a place holds a real thing."""
        things = self.by_class(real) + (self.unmarked * hidden).sum(axis=0)
        return _class_log_odds(things, self.by_class(None) + self.unmarked.sum(axis=0), (1.0, 1.0))

    def likelihood(
        self, proposed: FloatArray, unmarked: FloatArray, imagined: tuple[float, float]
    ) -> tuple[FloatArray, FloatArray]:
        """Fits the rate of marking in one state, given each place's chance of being in it.

        Returns the log-likelihood of the proposals, and of the unmarked places, in that state.
        """
        annotations, places = self.proposals.annotations, self.unmarked * unmarked
        looks = self.by_class(proposed * annotations.answers_per_item[self.proposals.items])
        marks = self.by_class(proposed * self.proposals.votes())
        by_class = _class_log_odds(marks, looks + self.sizes @ places, imagined)
        rates, weights = _logistic(by_class), proposed[self.looked_at]
        by_worker = _shift(
            self.by_worker(weights * self.seen),
            self.by_worker((proposed * rates[self.classes])[self.looked_at], places @ rates),
            self.by_worker(weights, places.sum(axis=1)),
            _WORKER_VARIANCE,
        )
        log_odds = by_class[self.classes][self.looked_at] + by_worker[self.lookers]
        per_look = log_odds * self.seen - np.log1p(np.exp(log_odds))
        return np.bincount(self.looked_at, per_look), -np.outer(
            self.sizes, np.logaddexp(0, by_class)
        )


def _class_log_odds(
    events: FloatArray, trials: FloatArray, imagined: tuple[float, float]
) -> FloatArray:
    """Each class's rate, drawn toward the overall one by as much as the classes look alike."""
    rate = (events.sum() + imagined[0]) / (trials.sum() + sum(imagined))
    noise = trials * rate * (1 - rate)
    variance = (((events - trials * rate) ** 2 - noise).sum() + 1) / ((noise**2).sum() + 1)
    return _logit(rate) + _shift(events, trials * rate, trials, float(np.clip(variance, 0.01, 2)))


def _shift(
    events: FloatArray, expected: FloatArray, trials: FloatArray, variance: float
) -> FloatArray:
    """How far a rate lies from the expected one in log-odds, under a prior with this variance."""
    rate = ((expected + 1e-9) / (trials + 2e-9)).clip(1e-9, 1 - 1e-9)
    imagined = 1 / (variance * rate * (1 - rate))
    return _logit((events + imagined * rate) / (trials + imagined)) - _logit(rate)


def _score_workers(
    survey: _Survey, real: FloatArray, hidden: FloatArray, converged: bool
) -> Detection:
    looks = real[survey.looked_at]
    found = survey.by_worker(looks * survey.seen)
    marks = survey.by_worker(survey.seen.astype(float))
    things = survey.by_worker(looks, (survey.unmarked * hidden).sum(axis=1))
    precision, recall = (
        (found + (found.sum() + 1) / (total.sum() + 1)) / (total + 1) for total in (marks, things)
    )
    f1 = 2 * precision * recall / (precision + recall)
    return Detection(real, f1, {"precision": precision, "recall": recall}, converged)


def _logistic(log_odds: FloatArray) -> FloatArray:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _logit(rate: FloatArray) -> FloatArray:
    return np.asarray(np.log(rate) - np.log1p(-rate))
