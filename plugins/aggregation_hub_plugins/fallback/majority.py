"""The plain vote on any kind."""

from typing import Any

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Values
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.fallback.medoids import Candidates


class Majority(Aggregator[Values[Any]], Itemwise):
    """For a kind with no vote of its own: picks the answer that is most like the item's others.

    A tie is flagged, and goes to the label that sorts first. The confidence is the answers' mean
    similarity to the label.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Any], context: Context) -> Consensus[Any]:
        candidates = Candidates.of(annotations)
        winners, agreement, tied = candidates.medoids(np.ones(len(annotations)))
        labels = annotations.values.with_codes(candidates.codes[winners])
        return Consensus(labels, agreement, tied, np.ones(annotations.worker_count))
