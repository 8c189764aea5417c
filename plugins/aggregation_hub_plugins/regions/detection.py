"""The chance that each proposal is real, from how often workers find things and invent them.

Nobody proposes the things that everyone missed, so the places without a proposal count too. That
is what lets the miss rate be estimated, as in a capture-recapture survey.
"""

from typing import NamedTuple

import numpy as np
import scipy

from aggregation_hub import Blocks, FloatArray
from aggregation_hub_plugins.regions.rates import (
    ClassCounts,
    PairSums,
    Prior,
    Rates,
    WorkerCounts,
    class_log_odds,
)
from aggregation_hub_plugins.regions.survey import Candidates, Survey, take_census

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


class Found(NamedTuple):
    """What was detected in one block."""

    real: FloatArray
    """For each proposal, the chance that it is real."""
    missed: FloatArray
    """For each item, the number of real things to expect that nobody proposed."""


class Detection(NamedTuple):
    found: Blocks[Found]
    weights: FloatArray
    """For each worker, the F1 that their marks can expect."""
    columns: dict[str, FloatArray]
    """Each worker's `precision` and `recall`."""
    converged: bool


class _Belief(NamedTuple):
    survey: Survey
    real: FloatArray
    moved: float = 0.0
    """By how much the last step changed `real`, in all."""


def detect(blocks: Blocks[Candidates], *, drawn_freely: bool, max_iterations: int) -> Detection:
    """EM for a hit rate and a false alarm rate, each with an effect per worker and per class.

    Args:
        drawn_freely: Whether an item has room for many things of a class, rather than for one.
            Then things may also differ in how easily they are found. Among a few classes that
            cannot be learnt, since a subtle right class looks just like a tempting wrong one.
    """
    census, surveys = take_census(blocks, drawn_freely)
    if not len(census.proposed):
        ones = np.ones(blocks.shape.worker_count)
        return Detection(surveys.map(_nothing), ones, {"precision": ones, "recall": ones}, True)
    places = census.proposed + census.unmarked.sum(axis=0)
    beliefs = surveys.map(_from_votes)
    if_real, if_false, _ = beliefs.sum(_count_by_class)
    # The chance that a place without a proposal holds a thing, by size of item and by class.
    hidden: FloatArray = np.zeros(census.unmarked.shape)
    for _ in range(max_iterations):
        things = if_real.places + (census.unmarked * hidden).sum(axis=0)
        prior = class_log_odds(things, places, _PRESENCE_PRIOR)
        hits = Rates.of_classes(census, if_real, hidden, _HIT_PRIOR)
        alarms = Rates.of_classes(census, if_false, 1 - hidden, _FALSE_ALARM_PRIOR)
        hit_counts, alarm_counts = beliefs.sum(_count_by_worker, hits, alarms)
        hits, alarms = hits.with_workers(hit_counts), alarms.with_workers(alarm_counts)
        if drawn_freely:
            hits = hits.with_unevenness(beliefs.sum(_sum_over_pairs, hits))

        beliefs = beliefs.map(_revised, prior, hits, alarms)
        log_odds = prior + hits.log_chance_of_no_mark() - alarms.log_chance_of_no_mark()
        hidden = scipy.special.expit(log_odds)
        if_real, if_false, moved = beliefs.sum(_count_by_class)
        if converged := bool(moved < _TOLERANCE * census.proposed.sum()):
            break
    return _detection(beliefs, (census.unmarked * hidden).sum(axis=1), converged)


def _nothing(survey: Survey) -> Found:
    return Found(np.empty(0), np.zeros(survey.proposals.annotations.item_count))


def _from_votes(survey: Survey) -> _Belief:
    return _Belief(survey, np.where(np.isnan(survey.known), survey.proposals.shares, survey.known))


def _count_by_class(belief: _Belief) -> tuple[ClassCounts, ClassCounts, float]:
    survey, real, moved = belief
    return ClassCounts.of(survey, real), ClassCounts.of(survey, 1 - real), moved


def _count_by_worker(
    belief: _Belief, hits: Rates, alarms: Rates
) -> tuple[WorkerCounts, WorkerCounts]:
    survey, real, _ = belief
    return hits.worker_counts(survey, real), alarms.worker_counts(survey, 1 - real)


def _sum_over_pairs(belief: _Belief, hits: Rates) -> PairSums:
    return hits.pair_sums(belief.survey, belief.real)


def _revised(belief: _Belief, prior: FloatArray, hits: Rates, alarms: Rates) -> _Belief:
    survey = belief.survey
    if_real, if_false = hits.log_chance_of_marks(survey), alarms.log_chance_of_marks(survey)
    chances = scipy.special.expit(prior[survey.classes] + if_real - if_false)
    real = np.where(np.isnan(survey.known), chances, survey.known)
    return _Belief(survey, real, float(np.abs(real - belief.real).sum()))


def _detection(beliefs: Blocks[_Belief], unseen: FloatArray, converged: bool) -> Detection:
    """`unseen` counts the things that nobody proposed, by size of item."""
    right_marks, marks, things = beliefs.sum(_count_finds, unseen)
    precision, recall = _smoothed_share(right_marks, marks), _smoothed_share(right_marks, things)
    miss_rates = (1 - recall).clip(_LEAST_MISS_RATE)
    # The unseen things are shared among items, by the chance that all of an item's workers miss.
    unseen_per_chance = unseen / beliefs.sum(_all_miss_by_size, miss_rates)
    return Detection(
        found=beliefs.map(_found, miss_rates, unseen_per_chance),
        weights=2 * precision * recall / (precision + recall),
        columns={"precision": precision, "recall": recall},
        converged=converged,
    )


def _count_finds(belief: _Belief, unseen: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each worker: their marks on real things, all their marks, and the things to be found."""
    survey = belief.survey
    real_by_look = belief.real[survey.looked_at]
    return (
        survey.by_worker(real_by_look * survey.seen),
        survey.by_worker(survey.seen.astype(float)),
        survey.by_worker(real_by_look, unseen),
    )


def _smoothed_share(parts: FloatArray, totals: FloatArray) -> FloatArray:
    """Each worker's share, with one more trial that turns out as the crowd's do."""
    crowd = (parts.sum() + 1) / (totals.sum() + 1)
    return np.asarray((parts + crowd) / (totals + 1))


def _all_miss(survey: Survey, miss_rates: FloatArray) -> FloatArray:
    """For each item, the chance that all its workers miss a thing."""
    annotations = survey.proposals.annotations
    return np.exp(annotations.sum_by_item(np.log(miss_rates)[annotations.workers]))


def _all_miss_by_size(belief: _Belief, miss_rates: FloatArray) -> FloatArray:
    survey = belief.survey
    chances = _all_miss(survey, miss_rates) + _TINY
    return np.asarray(np.bincount(survey.size_of_item, chances, len(survey.census.sizes)), float)


def _found(belief: _Belief, miss_rates: FloatArray, unseen_per_chance: FloatArray) -> Found:
    survey = belief.survey
    missed = _all_miss(survey, miss_rates) * unseen_per_chance[survey.size_of_item]
    return Found(belief.real, missed)
