"""Finds workers whose answers get worse over time."""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import Evidence, Part, median_by_worker
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings

_MIN_DROP_ERRORS = 3.1
"""One steady worker in 1,000 drops by this many standard errors by bad luck."""
_MIN_DROP = 0.1
"""A smaller drop in agreement is not worth a flag, even where it is significant."""
_MAX_PEERS_SHARE = 0.5
"""If the peers' agreement fell by this share of the drop or more, the items got harder."""


class _Halves(NamedTuple):
    """Sums over each worker's answers, split at their median time. Each is 2 by workers."""

    answers: FloatArray
    agreement: FloatArray
    squared_agreement: FloatArray
    among_peers: FloatArray
    """Of how well the answer's peers agree with each other, where it has two or more."""
    with_one_peer: FloatArray


def getting_worse(evidence: Evidence) -> Findings:
    """The workers who agree clearly less with their peers in the later half of their answers."""
    if "timestamp" not in evidence.annotations.columns:
        return
    medians = median_by_worker(evidence.parts, _usable_times, evidence.annotations.worker_count)
    if np.isnan(medians).all():
        return
    halves = evidence.parts.sum(_sum_halves, medians)
    counts = halves.answers

    # Welch's test of the difference between the two halves' means.
    before, after = means = ratio(halves.agreement, counts)
    variances = (ratio(halves.squared_agreement, counts) - means**2).clip(0)
    error = np.sqrt(ratio(variances, counts - 1).sum(axis=0))
    drop = before - after
    dropped = drop > np.maximum(_MIN_DROP_ERRORS * error, _MIN_DROP)

    # A lone peer has nobody to agree with, and gets the mean.
    lone_peers = halves.with_one_peer * halves.agreement.sum() / counts.sum()
    peers_before, peers_after = ratio(halves.among_peers + lone_peers, counts)
    peers_held_up = peers_before - peers_after < _MAX_PEERS_SHARE * drop
    enough = counts.min(axis=0) >= MIN_ANSWERS
    for worker in np.flatnonzero(enough & dropped & peers_held_up).tolist():
        fall = f"from {before[worker]:.0%} in the first half of their work to {after[worker]:.0%}"
        yield worker, f"Agreement with the others fell {fall} in the second."


def _usable_times(part: Part) -> FloatArray:
    """For each answer, its time in microseconds, or NaN if it has no time or no peers."""
    annotations = part.annotations
    times = annotations.columns["timestamp"].astype("datetime64[us]")
    usable = ~np.isnat(times) & (annotations.answers_per_item > 1)[annotations.items]
    return np.where(usable, times.astype(np.int64), np.nan)


def _sum_halves(part: Part, medians: FloatArray) -> _Halves:
    annotations, times = part.annotations, _usable_times(part)
    usable, count = ~np.isnan(times), annotations.worker_count
    cells = (annotations.workers + (times > medians[annotations.workers]) * count)[usable]

    agreement = part.peers.agreement[part.votes.chosen]
    sizes = annotations.answers_per_item[annotations.items]
    # An answer is in the item's total twice: in its own agreement, and spread over its peers'.
    without_answer = annotations.sum_by_item(agreement)[annotations.items] - 2 * agreement
    among_peers = np.where(sizes > 2, without_answer / np.maximum(sizes - 2, 1), 0)
    terms = (usable, agreement, agreement**2, among_peers, sizes == 2)
    sums = [np.bincount(cells, term[usable], 2 * count) for term in terms]
    return _Halves(*np.array(sums, dtype=float).reshape(len(terms), 2, count))
