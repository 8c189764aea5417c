"""The chance that each proposal is real, from how often workers find things and invent them.

Nobody proposes the things that everyone missed, so the places without a proposal count too. That
is what lets the miss rate be estimated, as in a capture-recapture survey.
"""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub_plugins.odds import logistic
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.rates import Rates, class_log_odds
from aggregation_hub_plugins.regions.survey import Survey

_TOLERANCE = 1e-3
"""Loose, because with one or two answers an item the rates could drift for ever."""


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
    hidden: FloatArray = np.zeros(survey.unmarked.shape)
    for _ in range(max_iterations):
        things = survey.by_class(real) + (survey.unmarked * hidden).sum(axis=0)
        prior = class_log_odds(things, places, imagined=(1.0, 1.0))
        hits = Rates.fit(survey, real, hidden, imagined=(3.0, 1.0))
        if_real = hits.likelihood(hits.unevenness() if drawn_freely else 0.0)
        if_false = Rates.fit(survey, 1 - real, 1 - hidden, imagined=(0.1, 3.0)).likelihood(0.0)
        chances = logistic(prior[classes] + if_real.proposed - if_false.proposed)
        previous, real = real, np.where(np.isnan(known), chances, known)
        hidden = logistic(prior + if_real.unmarked - if_false.unmarked)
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


def _score_workers(
    survey: Survey, real: FloatArray, hidden: FloatArray, converged: bool
) -> Detection:
    annotations, looks = survey.proposals.annotations, real[survey.looked_at]
    unseen = (survey.unmarked * hidden).sum(axis=1)
    found = survey.by_worker(looks * survey.seen)
    marks = survey.by_worker(survey.seen.astype(float))
    things = survey.by_worker(looks, unseen)
    precision, recall = (
        (found + (found.sum() + 1) / (total.sum() + 1)) / (total + 1) for total in (marks, things)
    )
    f1 = 2 * precision * recall / (precision + recall)
    # What nobody found is likelier to lie on the items whose workers miss the most.
    blind = np.exp(annotations.sum_by_item(np.log((1 - recall).clip(1e-3))[annotations.workers]))
    missed = blind * (unseen / np.bincount(survey.size_of_item, blind + 1e-99))[survey.size_of_item]
    return Detection(real, missed, f1, {"precision": precision, "recall": recall}, converged)
