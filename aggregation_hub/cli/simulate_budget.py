"""`aggregation-hub simulate-budget`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._progress import showing_progress
from aggregation_hub.errors import InputError, NoAnswersError
from aggregation_hub.wording import counted, quoted

if TYPE_CHECKING:
    from aggregation_hub.engine.replay import Outcome, Replay
    from aggregation_hub.model.review import ReviewPolicy

_TARGETS = (0.9, 0.95, 0.98)
_MOST_EVEN_ROWS = 5
"""Few teams would give every item more answers than this."""
_DEFAULT_MAX_ANSWERS = 10
"""Each further answer is one more run of the method, and rarely changes a label."""


@click.command("simulate-budget")
@click.option(
    "--overlap",
    metavar="N",
    default=2,
    show_default=True,
    type=click.IntRange(1),
    help="The answers that every item gets before routing starts.",
)
@click.option("--method", metavar="NAME", default="auto", show_default=True, help="The aggregator.")
@_options.settings
@_options.reading
@_options.reviewing
@_options.plugin_files
@_options.seed
def command(
    files: tuple[Path, ...],
    overlap: int,
    method: str,
    options: dict[str, str],
    plugins: tuple[Path, ...],
    seed: int,
    **flags: Any,
) -> None:
    """Show what routing would have saved on a finished project.

    The answers are replayed, so that only the items that are not settled get another. With --gold,
    accuracy is measured on it, and the method never sees it. Nothing is written.
    """
    from aggregation_hub.api import files_spec
    from aggregation_hub.engine.replay import Replay
    from aggregation_hub.engine.runner import Runner

    review = _options.pop_review(flags)
    targets = (review["target"],) if "target" in review else _TARGETS
    keys: dict[str, Any] = {"chain": [{"use": method, "with": options}], "review": review}
    spec = files_spec(files, _options.given(flags), seed=seed, plugins=plugins, **keys)
    max_answers = spec.review.max_answers or _DEFAULT_MAX_ANSWERS
    if max_answers <= overlap:
        raise InputError(f"--max-answers must be above --overlap, which is {overlap}.")
    policy = replace(spec.review, max_answers=max_answers, audit=0)
    lines = []
    with showing_progress() as progress:
        runner = Runner(spec, progress=progress)
        if not (dataset := runner.read()).questions:
            raise NoAnswersError.after_reading(dataset.description, dataset.dropped)
        for votes, _ in runner.separate_decisions(dataset):
            replay = Replay(votes, spec.chain.steps(type(votes.values)), runner.context)
            lines += _describe(replay, overlap, [replace(policy, target=each) for each in targets])
    click.echo("\n".join([*lines, *(f"Warning: {warning}" for warning in runner.warnings)]))


def _describe(replay: "Replay", overlap: int, policies: list["ReviewPolicy"]) -> list[str]:
    annotations = replay.annotations
    deepest = int(annotations.answers_per_item.max())
    title = (
        f"Question {quoted(annotations.question)} ({annotations.kind}): "
        f"{counted(len(annotations), 'answer')} on {counted(annotations.item_count, 'item')}."
    )
    if deepest <= overlap:
        return [title, f"No item has more than {counted(overlap, 'answer')}: nothing to save.", ""]
    middle = policies[len(policies) // 2]
    rows = {"Every answer that was given": replay.evenly(deepest, middle)}
    for answers in range(overlap, min(deepest, _MOST_EVEN_ROWS + 1)):
        rows[f"{answers} on every item"] = replay.evenly(answers, middle)
    for done, policy in enumerate(policies):
        replay.context.progress("Replaying", done, len(policies))
        name = f"Routed from {overlap} up to {min(deepest, policy.max_answers)}"
        rows[f"{name}, target {policy.target:g}"] = replay.routed(overlap, policy)
    return [title, "", *_table(rows, replay.has_gold), "", _explain(replay, middle.target), ""]


def _table(rows: dict[str, "Outcome"], has_gold: bool) -> list[str]:
    """The first row is what the others save against."""
    width, spent = max(map(len, rows)), next(iter(rows.values())).answers_per_item
    measure = "Accuracy" if has_gold else "Agreement"
    lines = [f"{'Plan':{width}}  Answers an item  Saved  {measure:>9}  Left to review"]
    for name, (answers, accuracy, left_open) in rows.items():
        lines.append(
            f"{name:{width}}  {answers:15.2f}  {1 - answers / spent:5.0%}  {accuracy:9.1%}  "
            f"{left_open:14.0%}"
        )
    return lines


def _explain(replay: "Replay", target: float) -> str:
    left = f"Where a plan names no target, what is left to review is for a target of {target:g}."
    if replay.has_gold:
        return f"Accuracy is on {counted(len(replay.reference), 'gold item')}.\n{left}"
    return (
        "Agreement is with the labels that all the answers give, which have errors of their own. "
        f"Give --gold, for 20 or more random items, to measure accuracy.\n{left}"
    )
