"""The chance that each proposal is real, from how often workers find things and invent them.

Nobody proposes the things that everyone missed, so the places without a proposal count too. That
is what lets the miss rate be estimated, as in a capture-recapture survey.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.rates import Prior, Rates, class_log_odds
from aggregation_hub_plugins.regions.survey import Survey

_TOLERANCE = 1e-3
"""Loose, because with one or two answers an item the rates could drift for ever."""
_PRESENCE_PRIOR = Prior(events=1.0, non_events=1.0)
"""Uniform: nothing is assumed about how many places hold a thing."""
_HIT_PRIOR = Prior(events=3.0, non_events=1.0)
"""Workers find most real things. It keeps EM from swapping the real and the false."""
_FALSE_ALARM_PRIOR = Prior(events=0.1, non_events=3.0)
"""Workers seldom mark an empty place."""
_LEAST_MISS_RATE = 1e-3
"""Nobody is taken to miss less than this, so that one worker cannot rule a missed thing out."""
_TINY = 1e-99
"""Keeps a sum that underflowed from being a divisor of zero."""


class Detection(NamedTuple):
    real: FloatArray
    """For each proposal, the chance that it is real."""
    missed: FloatArray
    """For each item, the number of real things to expect that nobody proposed."""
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
            Then things may also differ in how easily they are found. Among a few classes that
            cannot be learnt, since a subtle right class looks just like a tempting wrong one.
    """
    if not len(proposals):
        ones = np.ones(proposals.annotations.worker_count)
        missed = np.zeros(proposals.annotations.item_count)
        return Detection(np.empty(0), missed, ones, {"precision": ones, "recall": ones}, True)
    survey = Survey.of(proposals, classes, drawn_freely)
    places = survey.by_class(None) + survey.unmarked.sum(axis=0)
    real = np.where(np.isnan(known), proposals.shares, known)
    # The chance that a place without a proposal holds a thing, by size of item and by class.
    hidden: FloatArray = np.zeros(survey.unmarked.shape)
    for _ in range(max_iterations):
        things = survey.by_class(real) + (survey.unmarked * hidden).sum(axis=0)
        prior = class_log_odds(things, places, _PRESENCE_PRIOR)
        hits = Rates.fit(survey, real, hidden, _HIT_PRIOR)
        if_real = hits.likelihood(hits.unevenness() if drawn_freely else 0.0)
        if_false = Rates.fit(survey, 1 - real, 1 - hidden, _FALSE_ALARM_PRIOR).likelihood(0.0)
        chances = scipy.special.expit(prior[classes] + if_real.proposed - if_false.proposed)
        previous, real = real, np.where(np.isnan(known), chances, known)
        hidden = scipy.special.expit(prior + if_real.unmarked - if_false.unmarked)
        if converged := bool(np.abs(real - previous).mean() < _TOLERANCE):
            break
    unseen = (survey.unmarked * hidden).sum(axis=1)
    precision, recall = _precision_and_recall(survey, real, unseen)
    return Detection(
        real=real,
        missed=_missed_by_item(survey, unseen, recall),
        weights=2 * precision * recall / (precision + recall),
        columns={"precision": precision, "recall": recall},
        converged=converged,
    )


def worth_keeping(proposals: Proposals[Any], chances: FloatArray) -> BoolArray:
    """The proposals that raise the F1 to be expected, and any that all the item's workers made.

    A proposal raises it if its chance is over half of the best F1.
    """
    ordered = np.sort(chances)[::-1]
    expected = 2 * np.cumsum(ordered) / (np.arange(len(ordered)) + 1 + ordered.sum())
    return np.asarray((chances > expected.max(initial=0) / 2) | (proposals.shares == 1))


def _precision_and_recall(
    survey: Survey, real: FloatArray, unseen: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Both for each worker. `unseen` counts the things that nobody proposed, by size of item."""
    real_by_look = real[survey.looked_at]
    found = survey.by_worker(real_by_look * survey.seen)
    marks = survey.by_worker(survey.seen.astype(float))
    things = survey.by_worker(real_by_look, unseen)
    return _smoothed_share(found, marks), _smoothed_share(found, things)


def _smoothed_share(parts: FloatArray, totals: FloatArray) -> FloatArray:
    """Each worker's share, with one more trial that turns out as the crowd's do."""
    crowd = (parts.sum() + 1) / (totals.sum() + 1)
    return np.asarray((parts + crowd) / (totals + 1))


def _missed_by_item(survey: Survey, unseen: FloatArray, recall: FloatArray) -> FloatArray:
    """Shares the things that nobody proposed among items, by the chance that all workers miss."""
    annotations = survey.proposals.annotations
    miss_rates = (1 - recall).clip(_LEAST_MISS_RATE)
    all_miss = np.exp(annotations.sum_by_item(np.log(miss_rates)[annotations.workers]))
    totals = np.bincount(survey.size_of_item, all_miss + _TINY)
    return np.asarray(all_miss * (unseen / totals)[survey.size_of_item])
