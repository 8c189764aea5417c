"""The columns that the statistics add to the workers table."""

from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.evidence import Evidence, Part
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.confusions import describe_confusions
from aggregation_hub.quality.workers.flags import flag_workers
from aggregation_hub.quality.workers.pace import median_seconds


def worker_columns(evidence: Evidence) -> dict[str, Any]:
    """The columns by name, each with an entry per worker."""
    gold_answers, gold_credit = evidence.parts.sum(_on_gold)
    seconds = median_seconds(evidence)
    return {
        "reliability_low": evidence.reliability.low,
        "reliability_high": evidence.reliability.high,
        "gold_answers": gold_answers,
        "gold_accuracy": ratio(gold_credit, gold_answers),
        "seconds": seconds,
        **flag_workers(evidence, seconds),
        "confuses": describe_confusions(evidence),
    }


def _on_gold(part: Part) -> tuple[IntArray, FloatArray]:
    """For each worker, their answers on gold items, and the total similarity of those to it."""
    count, (rows, similarity) = part.annotations.worker_count, part.gold_answers
    workers = part.annotations.workers[rows]
    credit = np.asarray(np.bincount(workers, similarity, count), dtype=float)
    return np.bincount(workers, minlength=count), credit
