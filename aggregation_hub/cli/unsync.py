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
    from aggregation_hub.engine.pipeline import open_context
    from aggregation_hub.plugins.blame import blaming
    from aggregation_hub.service import locked
    from aggregation_hub.spec import load_spec

    spec = load_spec(path)
    warnings: list[str] = []
    with locked(path):
        planned = []
        context = open_context(spec, warnings, dry_run=True)
        for sink in spec.sinks:
            with blaming(sink, spec.redact):
                planned += [(sink, change) for change in sink.plan_removal(context)]
        for warning in warnings:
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
                with blaming(sink, spec.redact):
                    change.apply()
                progress("Removing", done, len(planned))
    click.echo("Removed.")
