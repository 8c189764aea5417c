"""The role of a sink, which is here and not with the others because it is given a `RunResult`."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from aggregation_hub.model import Dataset
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Plugin, Source
from aggregation_hub.result.run import RunResult


@dataclass(frozen=True)
class Change:
    """One thing that a sink would do."""

    description: str
    """What changes, such as "out/consensus.csv (108 rows)" or "12 new predictions in project 3"."""
    apply: Callable[[], object]


class Sink(Plugin):
    """Writes results. It only plans; the host applies the changes, unless the run is dry."""

    role = "sink"

    @abstractmethod
    def plan(self, result: RunResult, context: Context) -> Sequence[Change]:
        """What it takes to bring the destination up to date, in order. Writes nothing."""

    def fingerprint(self, context: Context) -> str | None:
        """Like `Source.fingerprint`: text that changes whenever the destination does."""
        return None

    def plan_removal(self, context: Context) -> Sequence[Change]:
        """For `unsync`: what it takes to remove all that this sink wrote, and nothing else."""
        return ()

    def check(self, dataset: Dataset, context: Context) -> Sequence[str]:
        """For `check`: sentences on the destination. Raises if a run could not write to it."""
        return ()

    @classmethod
    def inherit(cls, source: Source, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """The spec's options for this sink, with any that it takes over from the source."""
        return options


@runtime_checkable
class DemandingSink(Protocol):
    """A sink that cannot take every dataset, and can tell before any sink has written."""

    def require_writable(self, dataset: Dataset) -> None: ...
