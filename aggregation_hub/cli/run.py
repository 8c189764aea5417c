"""`aggregation-hub run`."""

from functools import partial
from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._running import run_and_summarize


@click.command("run")
@click.argument("spec", type=_options.PATH)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def command(spec: Path, dry_run: bool) -> None:
    """Run a spec once."""
    from aggregation_hub.engine.runner import Runner
    from aggregation_hub.service import run_file
    from aggregation_hub.service.idle import execute_unless_idle
    from aggregation_hub.spec import load_spec

    if dry_run:
        run_and_summarize(lambda shown: Runner(load_spec(spec), dry_run=True, progress=shown).run())
    else:
        run_and_summarize(
            lambda shown: run_file(spec, partial(execute_unless_idle, progress=shown))
        )
