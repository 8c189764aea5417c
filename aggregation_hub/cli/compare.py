"""`aggregation-hub compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.errors import HubError, InputError
from aggregation_hub.wording import counted

if TYPE_CHECKING:
    from aggregation_hub.engine.comparison import Trial
    from aggregation_hub.model import Annotations
    from aggregation_hub.plugins.context import Context
    from aggregation_hub.registry import Registry


@click.command("compare")
@_options.reading
@_options.plugin_files
@_options.seed
def command(files: tuple[Path, ...], plugins: tuple[Path, ...], seed: int, **flags: Any) -> None:
    """Measure every method against your gold.

    No method is shown the gold, so none is scored on what it was fitted to.
    """
    from aggregation_hub.api import files_spec
    from aggregation_hub.engine.runner import Runner

    spec = files_spec(files, _options.given(flags), seed=seed, plugins=plugins)
    with showing_progress() as progress:
        runner = Runner(spec, progress=progress)
        questions = [each for each in runner.read().questions if len(each.gold)]
        if not questions:
            raise InputError(
                "compare needs answers with gold. Give a table of item,label with --gold."
            )
        trials = [
            _try_all(annotations, spec.registry.whole, runner.context) for annotations in questions
        ]
    for annotations, ranked in zip(questions, trials, strict=True):
        gold = counted(len(annotations.gold), "gold item")
        click.echo(f'Question "{annotations.question}" ({annotations.kind}), on {gold}:\n')
        click.echo("\n".join([*_table(ranked, annotations), "", _verdict(ranked), ""]))
    for warning in runner.warnings:
        click.echo(f"Warning: {warning}")


def _try_all(
    annotations: "Annotations[Any]", registry: "Registry", context: "Context"
) -> list["Trial"]:
    """A trial of each method that fits the kind, the most accurate first."""
    from aggregation_hub.engine.comparison import try_method

    names, trials = registry.aggregators_for(annotations.kind), []
    for done, name in enumerate(names):
        context.progress("Comparing", done, len(names))
        try:
            plugin = registry.aggregator(name, type(annotations.values))
            if needed := [key for key, field in plugin.model_fields.items() if field.is_required()]:
                raise InputError(f'it needs the option "{needed[0]}".')
            trials.append(try_method(plugin(), annotations, context))
        except HubError as error:
            context.warn(f"Left out {name}: {error}")
    return sorted(trials, key=lambda trial: -trial.accuracy)


def _table(trials: list["Trial"], annotations: "Annotations[Any]") -> list[str]:
    measure = "Accuracy" if annotations.values.right_or_wrong else "Similarity"
    width = max(len(trial.method) for trial in trials)
    lines = [f"{'Method':{width}}  {measure:>10}    95% interval  Calibration error  Seconds"]
    for trial in trials:
        low, high = trial.interval
        lines.append(
            f"{trial.method:{width}}  {trial.accuracy:10.1%}  {f'{low:.1%} to {high:.1%}':>14}  "
            f"{trial.calibration_error:17.3f}  {trial.seconds:7.2f}"
        )
    return lines


def _verdict(trials: list["Trial"]) -> str:
    from aggregation_hub.engine.comparison import clearly_worse

    best, *others = trials
    worse = clearly_worse(best, others)
    if not worse:
        return "The gold is too small to tell these methods apart. Keep auto, or add more gold."
    verdict = f"{best.method} is clearly better than {', '.join(trial.method for trial in worse)}."
    if level := [trial.method for trial in others if trial not in worse]:
        verdict += f" The gold is too small to tell it from {', '.join(level)}."
    return verdict
