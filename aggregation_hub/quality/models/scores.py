"""Scores models' predictions against the people's consensus."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.quality.intervals import ratio, share_of


def models_table(
    annotations: Annotations[Any], consensus: Consensus[Any], predictions: Annotations[Any]
) -> pd.DataFrame:
    """A row per model, over the items that the people decided without a tie."""
    items = annotations.item_ids.get_indexer(predictions.item_ids)[predictions.items]
    rows = np.flatnonzero((items >= 0) & ~consensus.tied[items])
    items, models = items[rows], predictions.workers[rows]
    decided, predicted = consensus.values.take(items), predictions.values.take(rows)
    similarity = _similarity(annotations.values, decided, predicted)
    on_gold = np.isin(items, annotations.gold.items)

    def sum_by_model(per_row: Any = None) -> Any:
        return np.bincount(models, per_row, predictions.worker_count)

    scored, scored_on_gold = sum_by_model(), sum_by_model(on_gold)
    agreement = share_of(ratio(sum_by_model(similarity), scored), scored)
    return pd.DataFrame(
        {
            "model": predictions.worker_ids,
            "agreement": agreement.value,
            "low": agreement.low,
            "high": agreement.high,
            "items": scored,
            "gold_answers": scored_on_gold.astype(int),
            "gold_accuracy": ratio(sum_by_model(similarity * on_gold), scored_on_gold),
        }
    )


def _similarity(answers: Values[Any], decided: Values[Any], predicted: Values[Any]) -> FloatArray:
    """The similarity of each prediction to the consensus."""
    if answers.positions() is None:
        return decided.similarity(predicted)
    # Labels on a scale are compared by the answers' column, whose spread sets the unit.
    return np.fromiter(map(answers.compare, decided, predicted), float)
