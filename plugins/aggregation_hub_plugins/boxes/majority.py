"""The plain vote on clusters of boxes."""

import numpy as np

from aggregation_hub import Aggregator, Annotations, Boxes, Consensus, Context
from aggregation_hub_plugins.boxes.clusters import cluster
from aggregation_hub_plugins.boxes.fusion import decide, fuse, name
from aggregation_hub_plugins.medians import median
from aggregation_hub_plugins.regions.marks import encode


class Majority(Aggregator[Boxes]):
    """Gives the median box of each thing that more than half of an item's workers boxed.

    Boxes are around the same thing at an IoU of 0.5, and the most frequent label wins. A thing with
    exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Boxes], context: Context) -> Consensus[Boxes]:
        clusters = cluster(annotations, min_iou=0.5).clusters
        marked, shares = clusters.marked, clusters.shares
        boxes = fuse(clusters, lambda numbers: median(marked, numbers, np.ones(len(marked))))
        labels = encode([box.label for marks in clusters.things for box in marks])
        _, same, votes = np.unique(
            labels * len(clusters) + marked, return_inverse=True, return_counts=True
        )
        boxes, _, close = name(clusters, boxes, votes[same].astype(float))
        kept = shares > 0.5
        tied = (shares == 0.5) | (kept & close)
        weights = np.ones(annotations.worker_count)
        return decide(clusters, boxes, clusters.agreement(kept), kept, tied, weights)
