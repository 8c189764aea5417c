"""Unattended runs: the lock, the history and the scheduler."""

from aggregation_hub.service.history import History, Run
from aggregation_hub.service.lock import locked
from aggregation_hub.service.recording import run_file
from aggregation_hub.service.scheduler import keep_running

__all__ = ["History", "Run", "keep_running", "locked", "run_file"]
