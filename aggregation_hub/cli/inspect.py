"""`aggregation-hub inspect`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._describing import commonest, dropped_lines, question_lines
from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.errors import NoAnswersError
from aggregation_hub.wording import quoted

if TYPE_CHECKING:
    from aggregation_hub.model import Annotations, Dataset

_ANSWERS_SHOWN = 6
_LINE = 100


@click.command("inspect")
@_options.reading
@_options.plugin_files
def command(files: tuple[Path, ...], plugins: tuple[Path, ...], **flags: Any) -> None:
    """Show how files are understood, without computing or writing."""
    from aggregation_hub.api import files_spec
    from aggregation_hub.engine.runner import Runner

    spec = files_spec(files, _options.given(flags), plugins=plugins)
    with showing_progress() as progress:
        runner = Runner(spec, dry_run=True, progress=progress)
        dataset = runner.read()
    if not dataset.questions:
        raise NoAnswersError.after_reading(dataset.description, dataset.dropped, runner.warnings)
    lines = _layout_lines(dataset)
    for annotations in dataset.questions:
        lines += [*question_lines(annotations), *_answer_lines(annotations)]
    lines += dropped_lines(dataset.dropped, dataset.questions)
    click.echo("\n".join([*lines, *(f"Warning: {warning}" for warning in runner.warnings)]))


def _layout_lines(dataset: "Dataset") -> list[str]:
    roles = {role.capitalize(): place for role, place in dataset.roles.items()}
    if len(dataset.items.columns):
        roles["Items' data"] = ", ".join(quoted(str(name)) for name in dataset.items.columns)
    return [f"Read {dataset.description}.", *(f"  {role}: {roles[role]}." for role in roles)]


def _answer_lines(annotations: "Annotations[Any]") -> list[str]:
    """The classes with their counts, how much gold there is, and the first answers."""
    values = annotations.values
    classes: Counter[str] = Counter()
    for code, count in Counter(values.codes.tolist()).items():
        for name in values.classes(values.labels[code]):
            classes[name] += count
    lines = [f"  Labels: {commonest(classes)}."] if classes else []
    if len(annotations.gold):
        lines.append(f"  Gold: on {len(annotations.gold):,} of the items.")
    lines.append("  First answers:")
    for row in range(min(_ANSWERS_SHOWN, len(annotations))):
        item = quoted(annotations.item_ids[annotations.items[row]])
        worker = quoted(annotations.worker_ids[annotations.workers[row]])
        label = "".join(c if c.isprintable() else " " for c in values.to_text(values[row])[:_LINE])
        lines.append(f"    {worker} on {item}: {label}{'...' if len(label) == _LINE else ''}")
    return lines
