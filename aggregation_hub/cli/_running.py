"""Runs a spec for a command, and shows how it goes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from aggregation_hub.cli._progress import showing_progress

if TYPE_CHECKING:
    from aggregation_hub.plugins.context import Progress
    from aggregation_hub.result import RunResult
    from aggregation_hub.service.idle import Idle


def run_and_summarize(run: Callable[["Progress"], "RunResult | Idle"]) -> None:
    """Prints the summary, also when a sink has failed."""
    from aggregation_hub.engine.runner import SinkError

    try:
        with showing_progress() as progress:
            result = run(progress)
    except SinkError as error:
        click.echo(error.result)
        raise
    click.echo(result)
