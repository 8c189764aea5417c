"""The plain vote on exact spans."""

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Spans
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.spans.drawn import keep, propose


class Majority(Aggregator[Spans], Itemwise):
    """Keeps the spans to which more than half of an item's workers gave the same ends and label.

    A span with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Spans], context: Context) -> Consensus[Spans]:
        spans = propose(annotations)
        kept = spans.shares > 0.5
        return keep(
            spans,
            kept,
            confidence=spans.agreement(kept),
            tied=spans.shares == 0.5,
            weights=np.ones(annotations.worker_count),
        )
