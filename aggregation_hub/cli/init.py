"""`aggregation-hub init`."""

import shlex
import sys
from pathlib import Path

import click

from aggregation_hub.cli import _options
from aggregation_hub.errors import InputError


@click.command("init")
@click.argument("target", metavar="URL_OR_FILE")
@click.option(
    "--out",
    metavar="SPEC",
    default="hub.yaml",
    show_default=True,
    type=_options.PATH,
    help="The spec to write.",
)
@click.option(
    "--reviewer",
    "reviewers",
    metavar="NAME",
    multiple=True,
    help="Someone whose latest answer on an item is final. Repeatable. In a terminal, it is asked.",
)
def command(target: str, out: Path, reviewers: tuple[str, ...]) -> None:
    """Write a first spec for a Label Studio project or a file of answers.

    For a project, give its URL, and export a token as LABEL_STUDIO_API_KEY.
    """
    from aggregation_hub.spec.drafting import with_reviewers

    if out.exists():
        raise InputError(f"{out} exists already. Name another file with --out.")
    draft = _draft(target, out.parent)
    reviewers = reviewers or _ask_for_reviewers()
    spec = with_reviewers(draft, reviewers)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(spec, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{out}: cannot write the spec: {error.strerror}.") from None
    if not reviewers:
        click.echo(f"Nobody reviews yet. Name them under `reviewers` in {out}.")
    path = shlex.quote(str(out))
    click.echo(
        f"Wrote {out}. Next:\n"
        f"  aggregation-hub check {path}\n"
        f"  aggregation-hub run {path} --dry-run\n"
        f"  aggregation-hub run {path}"
    )


def _ask_for_reviewers() -> tuple[str, ...]:
    if not _has_terminal():
        return ()
    click.echo("A reviewer decides the doubtful items, and their answers are final.")
    question = "Who reviews? Give emails or workers' names, with commas between, or leave it blank"
    names = click.prompt(question, default="", show_default=False).split(",")
    return tuple(name.strip() for name in names if name.strip())


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _draft(target: str, folder: Path) -> str:
    from aggregation_hub.plugins.context import Context
    from aggregation_hub.plugins.roles import Source
    from aggregation_hub.registry import installed

    context = Context(warn=lambda warning: click.echo(f"Warning: {warning}"), dry_run=True)
    for entry in installed().entries:
        if issubclass(entry.plugin, Source) and (
            spec := entry.plugin.draft_spec(target, folder, context)
        ):
            return spec
    raise InputError(
        f"{target} is no file, and no URL such as http://localhost:8080/projects/3. Check its name."
    )
