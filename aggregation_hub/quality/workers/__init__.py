"""Statistics on each worker, and flags on those whose work needs a look.

A flag's thresholds are rules of thumb, each with its reason beside it. `benchmarks/flags.py`
measures how many guessers, copiers and honest workers they flag.
"""

from aggregation_hub.quality.workers.columns import worker_columns
from aggregation_hub.quality.workers.flags import STATUSES

__all__ = ["STATUSES", "worker_columns"]
