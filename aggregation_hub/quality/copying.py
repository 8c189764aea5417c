"""Finds workers whose answers are too alike to be their own."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.intervals import ratio, surprise
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.skill import MIN_ANSWERS, measure_skill
from aggregation_hub.quality.worker_pairs import WorkerPairs
from aggregation_hub.wording import quoted

_MIN_SHARED = 40
_CLEARLY_LATER = 0.8
_PRIOR_SKILL, _PRIOR_SPREAD = 1.2, 0.25
"""Workers who agree closely are given the benefit of the doubt: skill above the typical one's."""


def copying(peers: Peers, pairs: WorkerPairs, weights: FloatArray) -> Iterator[tuple[int, str]]:
    """Each worker who differs from another far less than their skill can explain, and why."""
    # In a small team, the wider net may leave no outsiders to go by.
    for closeness in (0.5, 0.15):
        if not len(suspects := _much_alike(peers, pairs, closeness).busiest()):
            return
        if (expected := _distance_if_independent(peers, suspects, weights)).any():
            break
    observed = suspects.mean(suspects.distances[0])
    # Among many partners, one is bound to agree by luck.
    partners = np.bincount(np.concatenate([pairs.one, pairs.other]))
    bar = np.log(20 * np.maximum(partners[suspects.one], partners[suspects.other]))
    caught = (observed < 0.4 * expected) & (surprise(suspects.shared, observed, expected) > bar)
    if caught.any():
        yield from _name_copiers(suspects.take(caught).busiest())


def _much_alike(peers: Peers, pairs: WorkerPairs, closeness: float) -> WorkerPairs:
    """The pairs that differ at most `closeness` times as often as is usual."""
    sizes, counts = peers.annotations.answers_per_item, peers.votes.counts
    usually_differ = 1 - ratio(counts @ (counts - 1.0), sizes @ (sizes - 1.0))
    differ = 1 - pairs.identical / pairs.shared
    return pairs.take(
        (differ < closeness * np.minimum(0.4, usually_differ)) & (pairs.shared >= _MIN_SHARED)
    )


def _distance_if_independent(
    peers: Peers, suspects: WorkerPairs, weights: FloatArray
) -> FloatArray:
    """The distance to expect within each pair, going by their agreement with outsiders.

    Two copiers can carry the consensus, and then look like two experts. But for independent
    workers, agreement beyond chance is the product of two skills, and experts give themselves away
    by agreeing with outsiders more than those do with each other.
    """
    annotations, outsiders = peers.annotations, weights.copy()
    outsiders[suspects.one] = outsiders[suspects.other] = 0
    skill = measure_skill(peers, outsiders)

    def over_items_answered(per_worker: FloatArray) -> FloatArray:
        per_item = annotations.sum_by_item(per_worker[annotations.workers])
        return annotations.sum_by_worker(per_item[annotations.items])

    # Skills are now relative to the typical outsider's. Agreeing with poor ones shows little.
    seen, error = skill.excess / skill.typical, skill.error / skill.typical
    met = ratio(
        over_items_answered(outsiders * np.nan_to_num(seen)), over_items_answered(outsiders)
    )
    noise = (error / _PRIOR_SPREAD) ** 2
    own = ratio(met.clip(0) * seen + noise * _PRIOR_SKILL, met**2 + noise).clip(0)
    # Someone who surely stands out from the crowd is not drawn back to it, and may be flawless.
    stands_out = seen - met > 2.5 * np.hypot(error, _PRIOR_SPREAD * met)
    own = np.where(stands_out, ratio(seen + 2 * error, met), own)
    explained = own[suspects.one] * own[suspects.other] * skill.typical
    return np.asarray(np.nan_to_num(suspects.mean(suspects.distances[1]) - explained))


def _name_copiers(pairs: WorkerPairs) -> Iterator[tuple[int, str]]:
    """Both workers of each pair, but for one who clearly answered first."""
    names = pairs.annotations.worker_ids
    one_later, other_later = (share >= _CLEARLY_LATER for share in _shares_later(pairs))
    for pair in range(len(pairs)):
        one, other = int(pairs.one[pair]), int(pairs.other[pair])
        sides = [(one, other)] * (not other_later[pair]) + [(other, one)] * (not one_later[pair])
        order = (
            "and mostly after them." if len(sides) == 1 else "though either could be the copier."
        )
        for worker, source in sides:
            same = f"{pairs.identical[pair]:,} of {pairs.shared[pair]:,} items"
            reason = f"Gave the same answer as {quoted(names[source])} on {same}"
            yield worker, f"{reason}, more than skill explains, {order}"


def _shares_later(pairs: WorkerPairs) -> tuple[FloatArray, FloatArray]:
    """For each pair, the share of items that its first worker answered later, and its second."""
    if (times := pairs.annotations.columns.get("timestamp")) is None:
        return np.zeros(len(pairs)), np.zeros(len(pairs))
    later = np.zeros((2, len(pairs)))
    for which, first, second in pairs.meetings(times.astype("datetime64[us]")):
        later += [np.bincount(which, each, len(pairs)) for each in (first > second, second > first)]
    return later[0] / pairs.shared, later[1] / pairs.shared


def copying_prefill(peers: Peers) -> Iterator[tuple[int, str]]:
    """Each worker who changes the pre-filled label far less often than the others do, and why."""
    annotations, values = peers.annotations, peers.annotations.values
    if "prefill" not in annotations.columns:
        return
    positions, texts = pd.factorize(annotations.columns["prefill"], use_na_sentinel=False)
    code_of = {label: code for code, label in enumerate(values.labels)}
    codes, offered = np.full(len(texts), -1), np.zeros(len(texts), dtype=bool)
    for position, text in enumerate(texts):
        offered[position] = isinstance(text, str) and text != ""
        # A model may have offered what is no label at all, and then nobody has kept it.
        with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError):
            codes[position] = code_of[values.parse(text)]
    seen = annotations.sum_by_worker(offered[positions])
    changed = annotations.sum_by_worker(offered[positions] & (codes[positions] != values.codes))
    own, others = ratio(changed, seen), ratio(changed.sum() - changed, seen.sum() - seen)
    caught = (seen >= MIN_ANSWERS) & (own < others / 4) & (surprise(seen, own, others) > 7)
    for worker in np.flatnonzero(caught & (seen.sum() - seen >= MIN_ANSWERS)).tolist():
        kept = f"{seen[worker] - changed[worker]:,.0f} of {seen[worker]:,.0f} items"
        usual = f"the others keep {1 - others[worker]:.0%}"
        yield worker, f"Kept the pre-filled label on {kept}, where {usual}."
