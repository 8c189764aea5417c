"""What the host lends to a plugin for the length of a call."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from aggregation_hub.execution import Executor, Threads
from aggregation_hub.model import Consensus

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Is told what is being done, how much of it is done, and how much there is, if that is known."""


def no_progress(activity: str, done: int, total: int | None) -> None:
    """Shows nothing."""


@dataclass(frozen=True)
class Context:
    """The run around a plugin. `Context()` is enough to call a plugin by hand."""

    seed: int = 0
    executor: Executor = field(default_factory=Threads)
    previous: Consensus[Any] | None = None
    """The consensus of the chain's latest aggregator so far, for the same items and workers."""
    warn: Callable[[str], None] = warnings.warn
    """Adds a sentence to the run's warnings."""
    progress: Progress = no_progress
    state_folder: Path | None = None
    """Where a plugin may keep a cache between runs of one spec file. It may not exist yet."""
    dry_run: bool = False
    """Whether the run must leave everything as it is, the state folder too."""

    def random(self) -> np.random.Generator:
        """A new generator from the run's seed: the only randomness that a plugin should use."""
        return np.random.default_rng(self.seed)
