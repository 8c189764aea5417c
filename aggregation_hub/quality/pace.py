"""What the clock says about workers: how long they take, and whether they get worse."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.skill import MIN_ANSWERS


def median_seconds(annotations: Annotations[Any]) -> FloatArray:
    """For each worker, the median time of an answer, or NaN if none has one."""
    if "seconds" not in annotations.columns:
        return np.full(annotations.worker_count, np.nan)
    return _median_by_worker(annotations, _seconds(annotations)).round(3)


def too_fast(annotations: Annotations[Any], medians: FloatArray) -> Iterator[tuple[int, str]]:
    """Each worker who takes under a quarter of the typical worker's time, and why."""
    if (medians > 0).sum() < 2:
        return
    typical = np.median(medians[medians > 0])
    timed = annotations.sum_by_worker(_seconds(annotations) >= 0)
    for worker in np.flatnonzero((timed >= MIN_ANSWERS) & (medians < typical / 4)).tolist():
        own = f"{medians[worker]:,.1f} s an answer"
        yield worker, f"Takes {own}, where the typical worker takes {typical:,.1f} s."


def getting_worse(peers: Peers) -> Iterator[tuple[int, str]]:
    """Each worker who agrees far less in the later half of their answers, and why."""
    annotations = peers.annotations
    if "timestamp" not in annotations.columns:
        return
    agreement = peers.agreement[peers.votes.chosen]
    sizes = annotations.answers_per_item[annotations.items]
    times = annotations.columns["timestamp"].astype("datetime64[us]")
    if not (usable := ~np.isnat(times) & (sizes > 1)).any():
        return
    elapsed = np.where(usable, (times - times[usable].min()) / np.timedelta64(1, "s"), np.nan)
    halfway = _median_by_worker(annotations, elapsed)
    later = elapsed.astype(np.float32) > halfway[annotations.workers]
    halves = (2 * annotations.workers + later)[usable]
    counts = np.bincount(halves, minlength=2 * annotations.worker_count).reshape(-1, 2).T

    def means(per_answer: FloatArray) -> FloatArray:
        return ratio(np.bincount(halves, per_answer[usable], counts.size).reshape(-1, 2).T, counts)

    before, after = mean = means(agreement)
    error = np.sqrt(ratio((means(agreement**2) - mean**2).clip(0), counts - 1).sum(axis=0))
    # Items that get harder for everyone lower the peers' agreement with each other too.
    among_all = annotations.sum_by_item(agreement)[annotations.items]
    among_peers = (among_all - 2 * agreement) / np.maximum(sizes - 2, 1)
    peers_before, peers_after = means(np.where(sizes > 2, among_peers, agreement[usable].mean()))
    drop = before - after
    caught = (drop > np.maximum(3.1 * error, 0.1)) & (peers_before - peers_after < drop / 2)
    for worker in np.flatnonzero(caught & (counts.min(axis=0) >= MIN_ANSWERS)).tolist():
        fall = f"from {before[worker]:.0%} in the first half of their work to {after[worker]:.0%}"
        yield worker, f"Agreement with the others fell {fall} in the second."


def _seconds(annotations: Annotations[Any]) -> FloatArray:
    return np.asarray(annotations.columns["seconds"], dtype=float)


def _median_by_worker(annotations: Annotations[Any], per_answer: FloatArray) -> FloatArray:
    """The median of each worker's numbers that are not negative or NaN, in single precision."""
    known = (per_answer >= 0) & (per_answer < 1e30)
    workers = annotations.workers[known]
    # Such floats sort as their bits do, and one sort of integers is ten times faster than lexsort.
    keys = np.sort(workers << 32 | np.abs(per_answer[known]).astype(np.float32).view(np.int32))
    ordered = np.append(keys.astype(np.int32).view(np.float32).astype(float), np.nan)
    counts = np.bincount(workers, minlength=annotations.worker_count)
    starts = np.where(counts > 0, np.cumsum(counts) - counts, len(keys))
    lower, upper = ordered[starts + (counts - 1).clip(0) // 2], ordered[starts + counts // 2]
    return np.asarray((lower + upper) / 2)
