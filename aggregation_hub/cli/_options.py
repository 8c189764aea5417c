"""Flags that several commands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from aggregation_hub.remote import is_url, parse_url, refuse_url

Command = TypeVar("Command", bound=Callable[..., Any])


class _Path(click.Path):
    """A local path or, if `or_url`, also a URL of object storage."""

    def __init__(self, *, or_url: bool) -> None:
        super().__init__(path_type=Path)
        self._or_url = or_url

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if self._or_url and is_url(value):
            return parse_url(value)
        refuse_url(value)
        return super().convert(value, param, ctx)


PATH = _Path(or_url=False)
PATH_OR_URL = _Path(or_url=True)


def assignments(_: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A click callback that reads a repeated `NAME=VALUE`."""
    if malformed := [text for text in given if "=" not in text]:
        raise click.BadParameter(f'"{malformed[0]}" should be {flag.metavar}.')
    return dict(text.split("=", 1) for text in given)


_READING = (
    click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH_OR_URL),
    click.option("--kind", metavar="KIND", help="The kind of answer, such as choice or spans."),
    click.option("--item", metavar="COL[,COL]", help="The item's column, or a key's or a pair's."),
    click.option("--worker", metavar="COL", help="The worker's column; with --wide, A,B,C."),
    click.option("--label", metavar="COL", multiple=True, help="A question's column. Repeatable."),
    click.option("--wide", is_flag=True, help="Each worker has a column."),
    click.option("--worker-from-file", is_flag=True, help="Each file, or sheet, is one worker's."),
    click.option("--join-on", metavar="FIELD", help="The field that names an item in every file."),
    click.option(
        "--config", metavar="FILE", type=PATH_OR_URL, help="Label Studio's labeling config."
    ),
    click.option("--gold", metavar="FILE", type=PATH_OR_URL, help="Known labels, as item,label."),
    click.option("--items", metavar="FILE", type=PATH_OR_URL, help="The items' own data, by item."),
    click.option(
        "--ground-truth", is_flag=True, help="Take the export's own known labels as gold."
    ),
    click.option(
        "--predictions",
        type=click.Choice(["ignore", "score", "vote"]),
        help="What becomes of models' predictions in Label Studio's JSON.",
    ),
    click.option(
        "--alias",
        metavar="OLD=NEW",
        multiple=True,
        callback=assignments,
        help="Read one label as another. Repeatable.",
    ),
    click.option("--alike", metavar="LABEL", help="For similarity, the label that means alike."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where the numbers do not show it.",
    ),
    click.option("--encoding", metavar="NAME", help="Of text files, if not UTF-8."),
)

_REVIEWING = (
    click.option(
        "--reviewer",
        "reviewers",
        metavar="NAME",
        multiple=True,
        help="A worker whose latest answer on an item is final. Repeatable.",
    ),
    click.option(
        "--decisions",
        metavar="FILE",
        type=PATH_OR_URL,
        help="Final labels, such as review.csv filled in.",
    ),
    click.option(
        "--target",
        metavar="P",
        type=click.FloatRange(0, 1, min_open=True),
        help="How often settled labels are to be right.  [default: 0.95]",
    ),
    click.option(
        "--max-answers",
        metavar="N",
        type=click.IntRange(0),
        help="Ask for more answers on doubtful items, up to N in all.",
    ),
    click.option(
        "--audit",
        metavar="SHARE",
        type=click.FloatRange(0, 1),
        help="Send this share of all items to a reviewer, as a random check.",
    ),
    click.option(
        "--epsilon",
        metavar="MARGIN",
        type=click.FloatRange(0, 1),
        help="How far a model may trail a person and still replace them.  [default: 0.1]",
    ),
)
_REVIEW_KEYS = ("reviewers", "decisions", "target", "max_answers", "audit", "epsilon")

content = click.option(
    "--content", metavar="FIELD", help="Learn from this field of the items: text, or a vector."
)
models = click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="A worker that is a model, like any named model:NAME. Repeatable.",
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


def reviewing(command: Command) -> Command:
    """Adds a flag for each key of a spec's `review`."""
    for flag in reversed(_REVIEWING):
        command = flag(command)
    return command


def pop_review(flags: dict[str, Any]) -> dict[str, Any]:
    """Takes the flags of `reviewing` out of `flags`, as a spec's `review`."""
    review = {key: flags.pop(key) for key in _REVIEW_KEYS}
    return {key: value for key, value in review.items() if value not in (None, ())}


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that the user gave, which leaves the others to the source's own defaults."""
    return {name: value for name, value in flags.items() if value}
