"""Unattended runs: the lock, the history and the scheduler."""

from aggregation_hub.scheduling.history import History, Run
from aggregation_hub.scheduling.lock import locked
from aggregation_hub.scheduling.recording import run_file
from aggregation_hub.scheduling.scheduler import keep_running

__all__ = ["History", "Run", "keep_running", "locked", "run_file"]
