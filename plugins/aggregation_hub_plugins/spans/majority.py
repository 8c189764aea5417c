"""The plain vote on exact spans."""

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Spans
from aggregation_hub_plugins.spans.drawn import decide, propose


class Majority(Aggregator[Spans]):
    """Keeps the spans to which more than half of an item's workers gave the same ends and label.

    A span with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Spans], context: Context) -> Consensus[Spans]:
        spans = propose(annotations)
        kept, tied = spans.shares > 0.5, spans.shares == 0.5
        return decide(spans, spans.agreement(kept), kept, tied, np.ones(annotations.worker_count))
