"""Runs every check on the workers, and gives each worker a status."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.quality.evidence import Evidence, Part
from aggregation_hub.quality.workers.chance import beats_chance, guessing, opposite
from aggregation_hub.quality.workers.copying import copying
from aggregation_hub.quality.workers.drift import getting_worse
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings
from aggregation_hub.quality.workers.one_label import always_one_label
from aggregation_hub.quality.workers.pace import too_fast
from aggregation_hub.quality.workers.prefill import keeps_the_prefill
from aggregation_hub.quality.workers.skill import measure_skill, weigh_by_skill

STATUSES = ("not enough to tell", "ok", "flagged")


def flag_workers(evidence: Evidence, median_seconds: FloatArray) -> dict[str, Any]:
    """The columns `status`, `flags` and `reason` of the workers table."""
    peer_weights = weigh_by_skill(evidence)
    skill = measure_skill(evidence, peer_weights)
    can_be_judged = _has_enough_compared_answers(evidence)

    # One label throughout would also look like guessing, and like copying anyone who does the same.
    one_label = dict(always_one_label(evidence))
    varies = np.ones(evidence.annotations.worker_count, dtype=bool)
    varies[list(one_label)] = False
    # Where one label dominates, a careful worker among careless peers can be near chance too.
    below_average = evidence.reliability.value < evidence.mean_reliability
    may_be_guessing = can_be_judged & varies & below_average

    findings = {
        "guessing": guessing(skill, among=may_be_guessing),
        "always one label": one_label.items(),
        "opposite": opposite(skill, among=may_be_guessing),
        "too fast": too_fast(evidence, median_seconds),
        "copying": copying(evidence, peer_weights, among=varies),
        "keeps the prefill": keeps_the_prefill(evidence),
        "getting worse": getting_worse(evidence),
    }
    return _columns(findings, is_ok=can_be_judged & beats_chance(skill))


def _has_enough_compared_answers(evidence: Evidence) -> BoolArray:
    """For each worker, whether enough of their answers are on items that others answered too."""
    lone_answers = evidence.parts.sum(_lone_answers)
    return evidence.annotations.answers_per_worker - lone_answers >= MIN_ANSWERS


def _lone_answers(part: Part) -> IntArray:
    annotations = part.annotations
    lone_rows = annotations.offsets[:-1][annotations.answers_per_item == 1]
    return np.bincount(annotations.workers[lone_rows], minlength=annotations.worker_count)


def _columns(findings: Mapping[str, Findings], is_ok: BoolArray) -> dict[str, Any]:
    """Each worker's status, flags and reasons. Of several reasons for a flag, the first stays."""
    flagged: dict[int, dict[str, str]] = defaultdict(dict)
    for flag, found in findings.items():
        for worker, reason in found:
            flagged[worker].setdefault(flag, reason)

    status = np.where(is_ok, STATUSES.index("ok"), STATUSES.index("not enough to tell"))
    status[list(flagged)] = STATUSES.index("flagged")
    # Texts are made for the flagged workers only. All the others share the empty one.
    flags = ["", *(", ".join(reasons) for reasons in flagged.values())]
    sentences = ["", *(" ".join(reasons.values()) for reasons in flagged.values())]
    text_of_worker = np.zeros(len(status), dtype=int)
    text_of_worker[list(flagged)] = np.arange(1, len(flagged) + 1)
    return {
        "status": pd.Index(STATUSES)[status],
        "flags": pd.Index(flags)[text_of_worker],
        "reason": pd.Index(sentences)[text_of_worker],
    }
