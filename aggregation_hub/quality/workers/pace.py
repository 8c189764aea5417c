"""How long workers take over an answer."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence import Evidence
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
    return median_by_worker(annotations, _known_seconds(annotations)).round(_DECIMALS)


def too_fast(evidence: Evidence, medians: FloatArray) -> Findings:
    """The workers whose median time is a small share of the typical worker's."""
    annotations, known = evidence.annotations, medians[medians > 0]
    if len(known) < 2:
        return
    typical = np.median(known)
    timed = annotations.sum_by_worker(~np.isnan(_known_seconds(annotations)))
    for worker in np.flatnonzero((timed >= MIN_ANSWERS) & (medians < _TOO_FAST * typical)).tolist():
        own = f"{medians[worker]:,.1f} s an answer"
        yield worker, f"Takes {own}, where the typical worker takes {typical:,.1f} s."


def median_by_worker(annotations: Annotations[Any], per_answer: FloatArray) -> FloatArray:
    """The median of each worker's numbers that are not NaN, or NaN if there are none."""
    workers = pd.Categorical.from_codes(
        annotations.workers, pd.RangeIndex(annotations.worker_count)
    )
    by_worker = pd.Series(per_answer).groupby(pd.Series(workers), observed=False)
    return np.asarray(by_worker.median())


def _known_seconds(annotations: Annotations[Any]) -> FloatArray:
    """For each answer, its time, or NaN if that is missing, negative or infinite."""
    seconds = np.asarray(annotations.columns["seconds"], dtype=float)
    return np.where(np.isfinite(seconds) & (seconds >= 0), seconds, np.nan)
