"""`aggregation-hub init`."""

import shlex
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
def command(target: str, out: Path) -> None:
    """Write a first spec for a Label Studio project or a file of answers.

    For a project, give its URL, and export a token as LABEL_STUDIO_API_KEY.
    """
    if out.exists():
        raise InputError(f"{out} exists already. Name another file with --out.")
    spec = _draft(target, out.parent)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(spec, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{out}: cannot write the spec: {error.strerror}.") from None
    path = shlex.quote(str(out))
    click.echo(
        f"Wrote {out}. Next:\n"
        f"  aggregation-hub check {path}\n"
        f"  aggregation-hub run {path} --dry-run\n"
        f"  aggregation-hub run {path}"
    )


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
