"""Finds pairs of workers whose answers are too alike to be independent.

Two copiers can carry the consensus, and then look like two experts. But for independent workers,
agreement beyond chance is the product of their two skills, and an expert also agrees unusually
well with everyone else. So the check has three steps:

1. Take as suspects the pairs who differ far less often than is usual.
2. Estimate each suspect's skill from their agreement with outsiders, who are not suspects.
3. Flag the pairs who differ significantly less than two workers of that skill would.
"""

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.quality.evidence import Evidence, Part, WorkerPairs
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.findings import Findings, shortfall_surprise
from aggregation_hub.quality.workers.skill import Skill, measure_skill
from aggregation_hub.wording import quoted

_MIN_SHARED = 40
"""Two good workers often agree on all of a shorter run of items."""
_SUSPECT_SHARES = (0.5, 0.15)
"""Suspects differ at under this share of the usual rate. The second is for a small team, in which
the first leaves no outsiders."""
_MAX_USUAL_RATE = 0.4
"""Caps the usual rate of differing, so that in a noisy crowd not all good workers are suspects."""

_PAIRS_AT_ONCE = 1000
"""Each pair that is tested needs a table of its labels, so more than this go in turns."""

_PRIOR_SKILL = 1.2
"""A suspect's prior skill, where typical is 1: close agreement gets the benefit of the doubt."""
_PRIOR_SPREAD = 0.25
"""The prior's standard deviation, which puts its 95% range at about 0.7 to 1.7."""
_EXPERT_ERRORS = 2.5
"""A suspect this many standard deviations above the outsiders is an expert, whatever the prior."""
_UPPER_BOUND_ERRORS = 2
"""An expert is credited with the top of their skill's 95% interval."""

_MAX_SHARE_OF_EXPECTED = 0.4
"""Copiers differ by under this share of the expected distance. The margin is wide because hard
items make honest workers err together."""
_FALSE_ALARM_RATE = 0.05
"""The significance level for one worker, over all of their partners."""
_CLEARLY_LATER = 0.8
"""A worker who answered this share of the items later is the copier, and the other is cleared."""


def copying(evidence: Evidence, peer_weights: FloatArray, among: BoolArray) -> Findings:
    """The workers who differ from another far less than their skill can explain."""
    pairs = evidence.pairs.take(among[evidence.pairs.one] & among[evidence.pairs.other])
    for share in _SUSPECT_SHARES:
        suspects = _suspects(evidence, pairs, share)
        if not len(suspects):
            break
        excess = _excess_if_independent(evidence, suspects, peer_weights)
        could_test = False
        for rows in _turns(evidence, suspects):
            tested = suspects.take(rows)
            expected = np.nan_to_num(tested.mean(tested.chance_distance) - excess[rows])
            could_test |= bool(expected.any())
            if (caught := _is_too_alike(tested, expected, pairs)).any():
                yield from _name_copiers(tested.take(caught))
        if could_test:
            break


def _suspects(evidence: Evidence, pairs: WorkerPairs, share: float) -> WorkerPairs:
    """The pairs whose rate of differing is under `share` of that of any two answers to an item."""
    identical_meetings, all_meetings = evidence.parts.sum(_count_meetings)
    usual_rate = np.minimum(1 - ratio(identical_meetings, all_meetings), _MAX_USUAL_RATE)
    rate = 1 - pairs.identical / pairs.shared
    return pairs.take((rate < share * usual_rate) & (pairs.shared >= _MIN_SHARED))


def _count_meetings(part: Part) -> tuple[float, float]:
    """The ordered pairs of answers to one item that are identical, and all of them."""
    sizes, counts = part.annotations.answers_per_item, part.votes.counts
    return float(counts @ (counts - 1.0)), float(sizes @ (sizes - 1.0))


def _turns(evidence: Evidence, suspects: WorkerPairs) -> list[IntArray]:
    """The pairs to test, the most alike first. If they are many, one for each worker.

    A ring has a pair for every two members, and one is enough to flag a member. It is the pair with
    the partner who answered earliest, since only the later of the two may be flagged.
    """
    evidence_of_copying = suspects.identical * (suspects.identical / suspects.shared)
    chosen = np.arange(len(suspects))
    if len(suspects) > _PAIRS_AT_ONCE:
        workers = np.concatenate([suspects.one, suspects.other])
        partners = np.concatenate([suspects.other, suspects.one])
        order = np.lexsort((-np.tile(evidence_of_copying, 2), _mean_times(evidence)[partners]))
        _, first = np.unique(workers[order], return_index=True)
        chosen = np.unique(order[first] % len(suspects))
    chosen = chosen[np.argsort(-evidence_of_copying[chosen], kind="stable")]
    return np.split(chosen, range(_PAIRS_AT_ONCE, len(chosen), _PAIRS_AT_ONCE))


def _mean_times(evidence: Evidence) -> FloatArray:
    """For each worker, the mean time of their answers in seconds, or 0 if none has a time."""
    if "timestamp" not in evidence.annotations.columns:
        return np.zeros(evidence.annotations.worker_count)
    total, timed = evidence.parts.sum(_sum_times)
    return np.asarray(total / timed.clip(1))


def _sum_times(part: Part) -> tuple[FloatArray, FloatArray]:
    times, sum_by_worker = part.annotations.columns["timestamp"], part.annotations.sum_by_worker
    seconds = (times.astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return sum_by_worker(np.nan_to_num(seconds)), sum_by_worker(~np.isnan(seconds))


def _excess_if_independent(
    evidence: Evidence, suspects: WorkerPairs, peer_weights: FloatArray
) -> FloatArray:
    """For each pair, the agreement beyond chance that their skills predict, or NaN if unknown."""
    outsider_weights = peer_weights.copy()
    outsider_weights[suspects.one] = 0
    outsider_weights[suspects.other] = 0
    skill = measure_skill(evidence, outsider_weights)
    relative_skill = _relative_skill(skill, _skill_of_peers(evidence, skill, outsider_weights))
    return np.asarray(relative_skill[suspects.one] * relative_skill[suspects.other] * skill.typical)


def _skill_of_peers(evidence: Evidence, skill: Skill, weights: FloatArray) -> FloatArray:
    """For each worker, the weighted mean relative skill of those who answered the same items."""
    relative = np.nan_to_num(skill.excess / skill.typical)
    weighted, total = (
        evidence.parts.sum(_sum_over_items_answered, each) for each in (weights * relative, weights)
    )
    return ratio(weighted, total)


def _sum_over_items_answered(part: Part, per_worker: FloatArray) -> FloatArray:
    annotations = part.annotations
    per_item = annotations.sum_by_item(per_worker[annotations.workers])
    return annotations.sum_by_worker(per_item[annotations.items])


def _relative_skill(skill: Skill, peers_skill: FloatArray) -> FloatArray:
    """Each worker's skill, where the typical outsider's is 1.

    What is measured is the worker's skill times their peers', plus normal noise. With a normal
    prior, the estimate is the posterior mean, so agreement with poor peers moves it little.
    """
    measured, error = skill.excess / skill.typical, skill.error / skill.typical
    prior_weight = (error / _PRIOR_SPREAD) ** 2
    posterior_mean = ratio(
        peers_skill.clip(0) * measured + prior_weight * _PRIOR_SKILL, peers_skill**2 + prior_weight
    )
    # The prior would drag a flawless worker down, and two such would then look like copiers.
    spread = np.hypot(error, _PRIOR_SPREAD * peers_skill)
    is_expert = measured - peers_skill > _EXPERT_ERRORS * spread
    upper_bound = ratio(measured + _UPPER_BOUND_ERRORS * error, peers_skill)
    return np.where(is_expert, upper_bound, posterior_mean.clip(0))


def _is_too_alike(suspects: WorkerPairs, expected: FloatArray, all_pairs: WorkerPairs) -> BoolArray:
    """For each pair, whether their distance is both far and significantly below `expected`."""
    observed = suspects.mean(suspects.observed_distance)
    # Among many partners, one is bound to agree by luck: Bonferroni's correction.
    partners = np.bincount(np.concatenate([all_pairs.one, all_pairs.other]))
    tests = np.maximum(partners[suspects.one], partners[suspects.other])
    surprise = shortfall_surprise(suspects.counted, observed, expected)
    is_significant = surprise > np.log(tests / _FALSE_ALARM_RATE)
    return np.asarray((observed < _MAX_SHARE_OF_EXPECTED * expected) & is_significant)


def _name_copiers(pairs: WorkerPairs) -> Findings:
    """The worker of each pair who clearly answered later, or else both."""
    worker_ids = pairs.annotations.worker_ids
    one_later, other_later = pairs.answered_later() / pairs.shared
    for pair in range(len(pairs)):
        one, other = int(pairs.one[pair]), int(pairs.other[pair])
        if one_later[pair] >= _CLEARLY_LATER:
            sources = {one: other}
        elif other_later[pair] >= _CLEARLY_LATER:
            sources = {other: one}
        else:
            sources = {one: other, other: one}
        order = (
            "and mostly after them" if len(sources) == 1 else "though either could be the copier"
        )
        same = f"{pairs.identical[pair]:,} of {pairs.shared[pair]:,} items"
        for copier, source in sources.items():
            reason = f"Gave the same answer as {quoted(worker_ids[source])} on {same}"
            yield copier, f"{reason}, more than skill explains, {order}."
