"""Scores models' predictions against the people's consensus."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.kinds import Numbers, Similarities
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.quality.intervals import ratio, share_of


def models_table(
    annotations: Annotations[Any], consensus: Consensus[Any], predictions: Annotations[Any]
) -> pd.DataFrame:
    """A row per model, over the items that the people decided without a tie."""
    items = annotations.item_ids.get_indexer(predictions.item_ids)[predictions.items]
    rows = np.flatnonzero((items >= 0) & ~consensus.tied[items])
    items, models = items[rows], predictions.workers[rows]
    decided, predicted = consensus.values.take(items), predictions.values.take(rows)
    if isinstance(decided, Similarities):
        # A model may have its own words for alike and unlike.
        similarity = np.equal(decided.codes, predicted.codes).astype(float)
    elif isinstance(decided, Numbers):
        # The answers do the comparing, since they set the scale of numbers.
        similarity = np.fromiter(map(annotations.values.compare, decided, predicted), float)
    else:
        similarity = decided.similarity(predicted)
    on_gold = np.isin(items, annotations.gold.items)

    def total(per_row: Any) -> Any:
        return np.bincount(models, per_row, predictions.worker_count)

    agreement = share_of(ratio(total(similarity), total(None)), total(None))
    return pd.DataFrame(
        {
            "model": predictions.worker_ids,
            "agreement": agreement.value,
            "low": agreement.low,
            "high": agreement.high,
            "items": total(None),
            "gold_answers": total(on_gold).astype(int),
            "gold_accuracy": ratio(total(similarity * on_gold), total(on_gold)),
        }
    )
