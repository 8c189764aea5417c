"""The plain vote on clusters of boxes."""

import numpy as np

from aggregation_hub import Aggregator, Annotations, Boxes, Consensus, Context
from aggregation_hub_plugins.boxes.clusters import cluster
from aggregation_hub_plugins.boxes.fusion import decide


class Majority(Aggregator[Boxes]):
    """Gives the median box of each thing that more than half of an item's workers boxed.

    Boxes are around the same thing at an IoU of 0.5. A thing with exactly half of the votes is
    left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(self, annotations: Annotations[Boxes], context: Context) -> Consensus[Boxes]:
        clusters = cluster(annotations, min_iou=0.5)
        shares = clusters.shares
        ones = np.ones(annotations.worker_count)
        return decide(clusters, shares, shares > 0.5, shares == 0.5, say=ones, steadiness=ones)
