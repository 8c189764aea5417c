"""`aggregation-hub check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._describing import dropped_lines, question_lines
from aggregation_hub.cli._progress import showing_progress

if TYPE_CHECKING:
    from aggregation_hub.spec import Spec


@click.command("check")
@click.argument("path", metavar="SPEC", type=_options.PATH)
def command(path: Path) -> None:
    """Check a spec and say what it finds, without writing."""
    from aggregation_hub.engine.runner import Runner
    from aggregation_hub.spec import load_spec

    spec = load_spec(path)
    if spec.cluster:  # Its answers may not fit in this process.
        with showing_progress() as progress:
            result = Runner(spec, dry_run=True, progress=progress).run()
        click.echo(result)
    else:
        _describe(spec)
    click.echo(f"{path} is valid. Nothing was written.")


def _describe(spec: "Spec") -> None:
    from aggregation_hub.engine.runner import Runner

    with showing_progress() as progress:
        runner = Runner(spec, dry_run=True, progress=progress)
        dataset = runner.read()
    click.echo(f"Read {dataset.description}.")
    questions = [votes for votes, _ in runner.separate_decisions(dataset)]
    for annotations in questions:
        steps = spec.chain_for(annotations.question).steps(type(annotations.values))
        click.echo("\n".join(question_lines(annotations)))
        click.echo(f"  Chain: {', then '.join(step.name for step in steps)}.")
    for line in dropped_lines(dataset.dropped, questions):
        click.echo(line)
    for sink in spec.sinks:
        with runner.blaming(sink):
            for finding in sink.check(dataset, runner.context):
                click.echo(finding)
    for warning in runner.warnings:
        click.echo(f"Warning: {warning}")
