"""The block-wise loop, and its two executors: threads, and a Dask cluster."""

from aggregation_hub.execution.blocks import Blocks, Executor, Shape
from aggregation_hub.execution.partitioned import (
    OnCluster,
    PartitionedAnnotations,
    Rule,
    answers_where,
    keep_where,
    labels_given,
    parts_of,
)
from aggregation_hub.execution.parts import Parts, PerItem
from aggregation_hub.execution.threads import Threads

__all__ = [
    "Blocks",
    "Executor",
    "OnCluster",
    "PartitionedAnnotations",
    "Parts",
    "PerItem",
    "Rule",
    "Shape",
    "Threads",
    "answers_where",
    "keep_where",
    "labels_given",
    "parts_of",
]
