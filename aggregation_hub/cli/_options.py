"""Flags that several commands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def assignments(_: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A click callback that reads a repeated `NAME=VALUE`."""
    if malformed := [text for text in given if "=" not in text]:
        raise click.BadParameter(f'"{malformed[0]}" should be {flag.metavar}.')
    return dict(text.split("=", 1) for text in given)


_READING = (
    click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH),
    click.option("--kind", metavar="KIND", help="The kind of answer, such as choice or spans."),
    click.option("--item", metavar="COL[,COL]", help="The item's column, or a pair's two."),
    click.option("--worker", metavar="COL", help="The worker's column."),
    click.option("--label", metavar="COL", multiple=True, help="A question's column. Repeatable."),
    click.option("--gold", metavar="FILE", type=PATH, help="Known labels, as item,label."),
    click.option("--alike", metavar="LABEL", help="For similarity, the label that means alike."),
)

plugin_files = click.option(
    "--plugin",
    "plugins",
    metavar="FILE.py",
    multiple=True,
    type=PATH,
    help="A local file of plugins.",
)
seed = click.option(
    "--seed", default=0, type=click.IntRange(0), help="Where all randomness starts."
)
settings = click.option(
    "--set",
    "options",
    metavar="OPTION=VALUE",
    multiple=True,
    callback=assignments,
    help="An option of the method. Repeatable.",
)


def reading(command: Command) -> Command:
    """Adds the argument `files`, and a flag for each option of the `files` source."""
    for flag in reversed(_READING):
        command = flag(command)
    return command


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that the user gave, which leaves the others to the source's own defaults."""
    return {name: value for name, value in flags.items() if value}
