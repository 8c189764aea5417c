"""The block-wise loop, and its two executors: threads, and a Dask cluster."""

from aggregation_hub.execution.answers import Answers
from aggregation_hub.execution.blocks import Blocks, Executor, Shape
from aggregation_hub.execution.threads import Threads

__all__ = ["Answers", "Blocks", "Executor", "Shape", "Threads"]
