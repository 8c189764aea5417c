"""How long workers take over an answer."""

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import Evidence, Part, median_by_worker
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings

_TOO_FAST = 0.25
"""A share of the typical worker's time. It leaves room for one who is merely twice as quick."""
_DECIMALS = 3
"""Times are given to the millisecond."""


def median_seconds(evidence: Evidence) -> FloatArray:
    """For each worker, the median time of an answer, or NaN if none has one."""
    annotations = evidence.annotations
    if "seconds" not in annotations.columns:
        return np.full(annotations.worker_count, np.nan)
    return median_by_worker(evidence.parts, _known_seconds, annotations.worker_count).round(
        _DECIMALS
    )


def too_fast(evidence: Evidence, medians: FloatArray) -> Findings:
    """The workers whose median time is a small share of the typical worker's."""
    known = medians[medians > 0]
    if len(known) < 2:
        return
    typical = np.median(known)
    timed = evidence.parts.sum(_timed_answers)
    for worker in np.flatnonzero((timed >= MIN_ANSWERS) & (medians < _TOO_FAST * typical)).tolist():
        own = f"{medians[worker]:,.1f} s an answer"
        yield worker, f"Takes {own}, where the typical worker takes {typical:,.1f} s."


def _timed_answers(part: Part) -> FloatArray:
    return part.annotations.sum_by_worker(~np.isnan(_known_seconds(part)))


def _known_seconds(part: Part) -> FloatArray:
    """For each answer, its time, or NaN if that is missing, negative or infinite."""
    seconds = np.asarray(part.annotations.columns["seconds"], dtype=float)
    return np.where(np.isfinite(seconds) & (seconds >= 0), seconds, np.nan)
