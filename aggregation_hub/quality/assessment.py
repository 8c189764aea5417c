"""All the statistics of one question, each worked out when it is first asked for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality.agreement import agreement_table
from aggregation_hub.quality.classes import Classes
from aggregation_hub.quality.confusions import Confusions
from aggregation_hub.quality.doubt import estimate_doubt, label_next_table
from aggregation_hub.quality.flags import STATUSES, flag_workers
from aggregation_hub.quality.intervals import Estimate, ratio, share_of
from aggregation_hub.quality.pace import median_seconds
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.reliability import against_gold, beside, reliability_of
from aggregation_hub.quality.review import REASONS, Review, review_queue
from aggregation_hub.quality.worker_pairs import WorkerPairs, kappa_table


@dataclass(frozen=True, eq=False)
class Assessment:
    """Holds what several statistics share, so that none of it is computed twice."""

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    held_out: Consensus[Any] | None
    context: Context

    @cached_property
    def reliability(self) -> Estimate:
        blocks = self.context.executor.split(self.annotations)
        return reliability_of(blocks.map(beside, self.consensus))

    @cached_property
    def worker_columns(self) -> dict[str, Any]:
        annotations = self.annotations
        rows, similarity = against_gold(annotations)
        on_gold, right = (
            np.bincount(annotations.workers[rows], weights, annotations.worker_count)
            for weights in (None, similarity)
        )
        seconds = median_seconds(annotations)
        return {
            "reliability_low": self.reliability.low,
            "reliability_high": self.reliability.high,
            "gold_answers": on_gold,
            "gold_accuracy": ratio(right, on_gold),
            "seconds": seconds,
            **flag_workers(
                self._peers, self._pairs, self.consensus, self.reliability.value, seconds
            ),
            "confuses": self._confusions.by_worker(),
        }

    @cached_property
    def review(self) -> Review:
        return review_queue(
            self._peers, self.consensus, self.held_out, self.reliability, self._doubt
        )

    @cached_property
    def label_next(self) -> pd.DataFrame:
        return label_next_table(self.annotations, self._doubt)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return agreement_table(self._peers, self._classes)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "agreement": self.agreement,
            "worker_pairs": kappa_table(self._pairs, self._classes),
            "confusions": self._confusions.table(),
        }

    def figures(self) -> dict[str, Any]:
        """The headline figures, for `run.json`. One that cannot be known is None."""
        overall = self.agreement[self.agreement["label"] == ""]
        status = self.worker_columns["status"].value_counts()
        reasons = np.bincount(self.review.reasons, minlength=len(REASONS))
        can_estimate = isinstance(self.annotations.values, Choices) and len(overall)
        return {
            "estimated_accuracy": _figure(1 - self._doubt.mean()) if can_estimate else None,
            "cross_validated_accuracy": self._cross_validated_accuracy(),
            "agreement": {
                row["measure"]: _interval(row["value"], row["low"], row["high"])
                for row in overall.to_dict("records")
            },
            "workers": {name: int(status.get(name, 0)) for name in STATUSES},
            "review": dict(zip(REASONS, reasons.tolist(), strict=True)),
            "settled": int(self.label_next["settled"].sum()),
        }

    def _cross_validated_accuracy(self) -> dict[str, Any] | None:
        gold = self.annotations.gold
        if self.held_out is None or not len(gold):
            return None
        accuracy = gold.values.similarity(self.held_out.values).mean()
        return {**(_interval(*share_of(accuracy, np.array(len(gold)))) or {}), "items": len(gold)}

    @cached_property
    def _peers(self) -> Peers:
        return Peers(self.annotations)

    @cached_property
    def _pairs(self) -> WorkerPairs:
        return WorkerPairs.of(self.annotations)

    @cached_property
    def _classes(self) -> Classes:
        return Classes.of(self.annotations.values, self.consensus.values)

    @cached_property
    def _confusions(self) -> Confusions:
        return Confusions.of(self.annotations, self.consensus, self._classes)

    @cached_property
    def _doubt(self) -> FloatArray:
        return estimate_doubt(self._peers, self.consensus, self.reliability.value)


def _interval(value: Any, low: Any, high: Any) -> dict[str, Any] | None:
    if math.isnan(value):
        return None
    return {"value": _figure(value), "low": _figure(low), "high": _figure(high)}


def _figure(number: Any) -> float | None:
    return None if math.isnan(number) else round(float(number), 4)
