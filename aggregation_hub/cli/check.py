"""`aggregation-hub check`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.wording import by_reason, counted, quoted

if TYPE_CHECKING:
    from aggregation_hub.model import Annotations
    from aggregation_hub.spec import Spec

_WORKERS_NAMED = 8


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
        overlap = annotations.answers_per_item
        click.echo(
            f'Question "{annotations.question}" ({annotations.kind}): '
            f"{counted(len(annotations), 'answer')} "
            f"by {counted(annotations.worker_count, 'worker')} "
            f"on {counted(annotations.item_count, 'item')}.\n"
            f"  Overlap: {overlap.mean():.1f} answers an item; "
            f"{(overlap == 1).sum():,} with only one.\n"
            f"  Workers: {_busiest(annotations)}.\n"
            f"  Chain: {', then '.join(step.name for step in steps)}."
        )
    dropped = sum((Counter(each.dropped) for each in questions), Counter(dataset.dropped))
    if dropped:
        click.echo(f"Dropped {dropped.total():,}: {by_reason(dropped)}.")
    for sink in spec.sinks:
        with runner.blaming(sink):
            for finding in sink.check(dataset, runner.context):
                click.echo(finding)
    for warning in runner.warnings:
        click.echo(f"Warning: {warning}")


def _busiest(annotations: "Annotations[Any]") -> str:
    """The workers with the most answers, each with their number."""
    answers = annotations.answers_per_worker
    first = (-answers).argsort(kind="stable")[:_WORKERS_NAMED]
    named = [f"{quoted(annotations.worker_ids[worker])} ({answers[worker]:,})" for worker in first]
    more = annotations.worker_count - len(named)
    return ", ".join(named) + (f" and {more:,} more" if more else "")
