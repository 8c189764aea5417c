"""`aggregation-hub run`."""

from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._running import run_and_summarize


@click.command("run")
@click.argument("spec", type=_options.PATH)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def command(spec: Path, dry_run: bool) -> None:
    """Run a spec once."""
    from aggregation_hub.scheduling import run_spec

    run_and_summarize(lambda progress: run_spec(spec, dry_run=dry_run, progress=progress))
