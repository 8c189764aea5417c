"""`aggregation-hub unsync`."""

from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import showing_progress


@click.command("unsync")
@click.argument("path", metavar="SPEC", type=_options.PATH)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
def command(path: Path, yes: bool) -> None:
    """List what a spec's runs wrote to a server, and remove it."""
    from aggregation_hub.engine.runner import Runner
    from aggregation_hub.service import locked
    from aggregation_hub.spec import load_spec

    spec = load_spec(path)
    runner = Runner(spec, dry_run=True)
    with locked(path):
        planned = []
        for sink in spec.sinks:
            with runner.blaming(sink):
                planned += [(sink, change) for change in sink.plan_removal(runner.context)]
        for warning in runner.warnings:
            click.echo(f"Warning: {warning}")
        if not planned:
            click.echo("Nothing to remove.")
            return
        click.echo("To remove:")
        for _, change in planned:
            click.echo(f"  {change.description}")
        if not (yes or click.confirm("Remove all of this?")):
            click.echo("Nothing was removed.")
            return
        with showing_progress() as progress:
            for done, (sink, change) in enumerate(planned, 1):
                with runner.blaming(sink):
                    change.apply()
                progress("Removing", done, len(planned))
    click.echo("Removed.")
