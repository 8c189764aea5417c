"""Finds workers whose answers get worse over time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings
from aggregation_hub.quality.workers.pace import median_by_worker

_MIN_DROP_ERRORS = 3.1
"""One steady worker in 1,000 drops by this many standard errors by bad luck."""
_MIN_DROP = 0.1
"""A smaller drop in agreement is not worth a flag, even where it is significant."""
_MAX_PEERS_SHARE = 0.5
"""If the peers' agreement fell by this share of the drop or more, the items got harder."""


@dataclass(frozen=True, eq=False)
class _Halves:
    """Each worker's usable answers, split at their median time. Results are 2 by workers."""

    usable: BoolArray
    cells: IntArray
    """For each usable answer, its worker's code, plus the number of workers in the later half."""
    worker_count: int

    @classmethod
    def of(cls, annotations: Annotations[Any], times: Any, usable: BoolArray) -> Self:
        elapsed = np.where(usable, (times - times[usable].min()) / np.timedelta64(1, "s"), np.nan)
        is_later = elapsed > median_by_worker(annotations, elapsed)[annotations.workers]
        cells = annotations.workers + is_later * annotations.worker_count
        return cls(usable, cells[usable], annotations.worker_count)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.cells, minlength=2 * self.worker_count).reshape(2, -1)

    def means(self, per_answer: FloatArray) -> FloatArray:
        sums = np.bincount(self.cells, per_answer[self.usable], 2 * self.worker_count)
        return ratio(sums.reshape(2, -1), self.counts)


def getting_worse(evidence: Evidence) -> Findings:
    """The workers who agree clearly less with their peers in the later half of their answers."""
    annotations = evidence.annotations
    if "timestamp" not in annotations.columns:
        return
    times = annotations.columns["timestamp"].astype("datetime64[us]")
    usable = ~np.isnat(times) & (annotations.answers_per_item > 1)[annotations.items]
    if not usable.any():
        return
    halves = _Halves.of(annotations, times, usable)
    agreement = evidence.peers.agreement[evidence.votes.chosen]

    # Welch's test of the difference between the two halves' means.
    before, after = means = halves.means(agreement)
    variances = (halves.means(agreement**2) - means**2).clip(0)
    error = np.sqrt(ratio(variances, halves.counts - 1).sum(axis=0))
    drop = before - after
    dropped = drop > np.maximum(_MIN_DROP_ERRORS * error, _MIN_DROP)

    peers_before, peers_after = halves.means(_agreement_among_peers(annotations, agreement, usable))
    peers_held_up = peers_before - peers_after < _MAX_PEERS_SHARE * drop
    enough = halves.counts.min(axis=0) >= MIN_ANSWERS
    for worker in np.flatnonzero(enough & dropped & peers_held_up).tolist():
        fall = f"from {before[worker]:.0%} in the first half of their work to {after[worker]:.0%}"
        yield worker, f"Agreement with the others fell {fall} in the second."


def _agreement_among_peers(
    annotations: Annotations[Any], agreement: FloatArray, usable: BoolArray
) -> FloatArray:
    """For each answer, how well its peers agree with each other. A lone peer gets the mean."""
    sizes = annotations.answers_per_item[annotations.items]
    # An answer is in the item's total twice: in its own agreement, and spread over its peers'.
    without_answer = annotations.sum_by_item(agreement)[annotations.items] - 2 * agreement
    return np.where(sizes > 2, without_answer / np.maximum(sizes - 2, 1), agreement[usable].mean())
