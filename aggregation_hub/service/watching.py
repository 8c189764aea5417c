"""Tells the sinks that want to know how each recorded run ended, since a failure has no result."""

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

from aggregation_hub.engine.runner import Runner
from aggregation_hub.errors import HubError
from aggregation_hub.plugins.context import Context
from aggregation_hub.result.sink import Change
from aggregation_hub.service.history import History, Run
from aggregation_hub.spec import Spec


@runtime_checkable
class Watcher(Protocol):
    """A sink that is also told of runs that fail."""

    def plan_after_run(
        self, name: str, failures: int, error: str | None, context: Context
    ) -> Sequence[Change]:
        """`failures` counts the failed runs in a row, and is 0 after one that ended well."""


def tell_watchers(spec: Spec, history: History, run: Run) -> Iterator[str]:
    """Tells them of a run that is in the history, and gives a warning for each that fails."""
    for sink in spec.sinks:
        if isinstance(sink, Watcher) and run.status != "killed":
            runner, failures = Runner(spec), history.failures_in_a_row()
            try:
                with runner.blaming(sink):
                    for change in sink.plan_after_run(
                        spec.name, failures, run.error, runner.context
                    ):
                        change.apply()
            except HubError as error:
                yield f"{sink.name}: {error}"
