"""The block-wise loop and its executors."""

from aggregation_hub.execution.blocks import Blocks, Executor, Shape
from aggregation_hub.execution.threads import Threads

__all__ = ["Blocks", "Executor", "Shape", "Threads"]
