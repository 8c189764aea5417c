"""The aggregator old_aggregator."""

import numpy as np
from pydantic import Field

from aggregation_hub import (
    Aggregator,
    Annotations,
    Choices,
    Consensus,
    Context,
    FloatArray,
    hookimpl,
)


class OldAggregatorAggregator(Aggregator[Choices]):
    """A vote in which workers count for more, the more the crowd agrees with them."""

    name = "old_aggregator"

    rounds: int = Field(default=5, ge=0)
    """How many times the workers are weighed again. With 0, this is the plain vote."""

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        weights = np.ones(annotations.worker_count)
        shares = weighted_vote(annotations, weights)
        for _ in range(self.rounds):
            support = shares[annotations.items, annotations.values.codes]
            weights = annotations.sum_by_worker(support) / annotations.answers_per_worker
            shares = weighted_vote(annotations, weights)
        return Consensus.from_probabilities(annotations, shares, weights)


def weighted_vote(annotations: Annotations[Choices], weights: FloatArray) -> FloatArray:
    """For each item and label, that label's share of the item's weight."""
    votes = np.zeros((annotations.item_count, len(annotations.values.labels)))
    np.add.at(votes, (annotations.items, annotations.values.codes), weights[annotations.workers])
    return votes / votes.sum(axis=1, keepdims=True)


@hookimpl
def register_aggregators() -> list[type[Aggregator[Choices]]]:
    return [OldAggregatorAggregator]
