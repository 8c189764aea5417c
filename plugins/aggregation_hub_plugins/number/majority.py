"""The plain vote on numbers: their median."""

from typing import Any

import numpy as np

from aggregation_hub import (
    Aggregator,
    Annotations,
    BoolArray,
    Consensus,
    Context,
    FloatArray,
    Numbers,
    Ratings,
)
from aggregation_hub.provisional import Itemwise, middle_two


class Majority(Aggregator[Numbers], Itemwise):
    """Takes the median. The confidence is the answers' mean similarity to it.

    Between two middle numbers it takes the midpoint. Between two middle ratings it takes the lower,
    and flags the item as tied.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Numbers], context: Context) -> Consensus[Numbers]:
        lower, upper = middle_two(
            annotations.items, annotations.values.numbers, np.ones(len(annotations))
        )
        rating = isinstance(annotations.values, Ratings)
        medians = lower if rating else lower / 2 + upper / 2
        return decide(
            annotations, medians, rating & (lower != upper), np.ones(annotations.worker_count)
        )


def decide(
    annotations: Annotations[Numbers],
    numbers: FloatArray,
    tied: BoolArray,
    weights: FloatArray,
    **more: Any,
) -> Consensus[Numbers]:
    """The consensus, with the weighted mean similarity of each item's answers as its confidence."""
    values = annotations.values.of((numbers + 0.0).tolist())
    similarity = annotations.values.similarity(values.take(annotations.items))
    votes = weights[annotations.workers]
    confidence = annotations.sum_by_item(votes * similarity) / annotations.sum_by_item(votes)
    return Consensus(values, confidence, tied, weights, **more)
