"""All the statistics of one question, each computed when it is first asked for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.accuracy import estimate_accuracy
from aggregation_hub.quality.agreement import agreement_table, confusions_table, kappa_table
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import Estimate, share_of
from aggregation_hub.quality.items import (
    REASONS,
    Review,
    Triage,
    estimate_doubt,
    label_next_table,
    review_queue,
    triage,
)
from aggregation_hub.quality.workers import STATUSES, worker_columns

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Assessment:
    """The agreement, worker and item statistics of one question, all from one `Evidence`."""

    evidence: Evidence

    @property
    def reliability(self) -> Estimate:
        return self.evidence.reliability

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Among the people alone, since models that agree may only share their faults."""
        return agreement_table(self.evidence.of_people)

    @cached_property
    def worker_columns(self) -> dict[str, Any]:
        return worker_columns(self.evidence)

    @cached_property
    def doubt(self) -> FloatArray:
        return estimate_doubt(self.evidence)

    @cached_property
    def triage(self) -> Triage:
        return triage(self.evidence, self.doubt)

    @cached_property
    def review(self) -> Review:
        return review_queue(self.evidence, self.doubt, self.triage)

    @cached_property
    def label_next(self) -> pd.DataFrame:
        return label_next_table(self.evidence, self.doubt, self.triage)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables on agreement, by name."""
        return {
            "agreement": self.agreement,
            "worker_pairs": kappa_table(self.evidence),
            "confusions": confusions_table(self.evidence),
        }

    def figures(self) -> dict[str, Any]:
        """The headline figures, for `run.json`. One that cannot be known is None."""
        overall = self.agreement[self.agreement["label"] == ""]
        status = self.worker_columns["status"].value_counts()
        reasons = np.bincount(self.review.reasons, minlength=len(REASONS))
        can_estimate = self.evidence.annotations.values.right_or_wrong and len(overall)
        value, low, high = estimate_accuracy(self.evidence) if can_estimate else [math.nan] * 3
        return {
            "estimated_accuracy": _figure(value),
            "estimated_accuracy_low": _figure(low),
            "estimated_accuracy_high": _figure(high),
            "cross_validated_accuracy": self._cross_validated_accuracy(),
            "agreement": {
                row["measure"]: _interval(row["value"], row["low"], row["high"])
                for row in overall.to_dict("records")
            },
            "workers": {name: int(status.get(name, 0)) for name in STATUSES},
            "review": dict(zip(REASONS, reasons.tolist(), strict=True)),
            "settled": int(self.triage.is_done.sum()),
            "target": self.evidence.review.policy.target,
            "calibrated": self.evidence.is_calibrated,
            "audit": self._audit(),
        }

    def _audit(self) -> dict[str, int]:
        """How many audited items are decided, and how many are still open."""
        evidence = self.evidence
        is_audited = evidence.review.policy.are_audited(evidence.annotations.item_ids)
        return {
            "decided": int((is_audited & evidence.is_decided).sum()),
            "open": int(self.triage.awaits_audit.sum()),
        }

    def _cross_validated_accuracy(self) -> dict[str, Any] | None:
        if (similarity := self.evidence.held_out_against_gold) is None:
            return None
        accuracy = share_of(similarity.mean(), np.array(len(similarity)))
        return {**(_interval(*accuracy) or {}), "items": len(similarity)}


def _interval(value: Any, low: Any, high: Any) -> dict[str, Any] | None:
    if math.isnan(value):
        return None
    return {"value": _figure(value), "low": _figure(low), "high": _figure(high)}


def _figure(number: Any) -> float | None:
    return None if math.isnan(number) else round(float(number), _DECIMALS)
