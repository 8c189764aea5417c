"""The columns that the statistics add to the workers table."""

from typing import Any

import numpy as np

from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.confusions import describe_confusions
from aggregation_hub.quality.workers.flags import flag_workers
from aggregation_hub.quality.workers.pace import median_seconds


def worker_columns(evidence: Evidence) -> dict[str, Any]:
    """The columns by name, each with an entry per worker."""
    annotations, on_gold = evidence.annotations, evidence.gold_answers
    workers_on_gold = annotations.workers[on_gold.rows]
    gold_answers = np.bincount(workers_on_gold, minlength=annotations.worker_count)
    gold_credit = np.bincount(workers_on_gold, on_gold.similarity, annotations.worker_count)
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
