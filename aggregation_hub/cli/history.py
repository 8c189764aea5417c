"""`aggregation-hub history`."""

import json
from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.errors import InputError

_MOVERS_SHOWN = 20


@click.command("history")
@click.argument("spec", required=False, type=_options.PATH)
@click.option(
    "--limit", default=20, show_default=True, type=click.IntRange(1), help="How many runs to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def command(spec: Path | None, limit: int, as_json: bool) -> None:
    """Show past runs, and who is getting better or worse.

    Without SPEC, those of every spec in this folder, and up to two folders down.
    """
    from aggregation_hub.service import History
    from aggregation_hub.service.trend import Trend

    histories = [History(spec)] if spec else History.below(Path())
    if spec and not spec.is_file() and not histories[0].path.exists():
        raise InputError(f"{spec}: no such spec. Give the file that was run, or none to see all.")
    runs = [(history.spec, run) for history in histories for run in history.latest(limit)]
    runs = sorted(runs, key=lambda pair: pair[1].started)[-limit:]
    if as_json:
        click.echo(
            json.dumps([{"spec": str(path)} | run.to_json() for path, run in runs], indent=2)
        )
        return
    if not runs:
        click.echo(f"{spec} has not run yet." if spec else "No spec here has run yet.")
    for path, run in runs:
        outcome, *details = run.describe()
        click.echo(f"{run.started.astimezone():%Y-%m-%d %H:%M:%S %z}  {path}  {outcome}")
        for line in details:
            click.echo(f"  {line}")
    for history in histories:
        for mover in Trend.of(history).movers[:_MOVERS_SHOWN]:
            click.echo(f"{history.spec}: {mover}")
