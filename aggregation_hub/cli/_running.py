"""Runs a spec for a command, and shows how it goes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.cli._starting import postpone_unused_numpy

if TYPE_CHECKING:
    from aggregation_hub.plugins.context import Progress
    from aggregation_hub.result import RunResult
    from aggregation_hub.service.idle import Idle

_REQUIREMENT_NOT_MET = 3
"""The exit status of a run that did all its work, but fell short of `require`."""


def run_and_summarize(run: Callable[["Progress"], "RunResult | Idle"]) -> None:
    """Prints the summary, also when a sink has failed."""
    from aggregation_hub.engine.runner import SinkError
    from aggregation_hub.result.requirements import unmet_requirements
    from aggregation_hub.service.idle import Idle

    postpone_unused_numpy()
    try:
        with showing_progress() as progress:
            result = run(progress)
    except SinkError as error:
        click.echo(error.result)
        raise
    click.echo(result)
    if result.unmet if isinstance(result, Idle) else unmet_requirements(result.record):
        click.get_current_context().exit(_REQUIREMENT_NOT_MET)
