"""One question's answers, wherever they lie."""

from dataclasses import dataclass
from typing import Any

from aggregation_hub.execution.cluster import ClusterBlocks
from aggregation_hub.model import Annotations


@dataclass(frozen=True)
class Answers:
    """The answers are in `annotations`, unless they are in `partitions` on a cluster.

    In that case `annotations` has no items. It has only what the partitions share: the question,
    the workers, the labels and the counts of dropped rows.
    """

    annotations: Annotations[Any]
    partitions: ClusterBlocks[Annotations[Any]] | None = None

    def __len__(self) -> int:
        return self.partitions.shape.answer_count if self.partitions else len(self.annotations)
