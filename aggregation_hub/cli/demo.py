"""`aggregation-hub demo`."""

from importlib.resources import files
from pathlib import Path

import click

from aggregation_hub.cli import _options, aggregate
from aggregation_hub.errors import RunError


@click.command("demo")
@click.option(
    "--out",
    metavar="DIR",
    default="aggregation-hub-demo",
    show_default=True,
    type=_options.PATH,
    help="The folder to write.",
)
@click.pass_context
def command(ctx: click.Context, out: Path) -> None:
    """Try it on a simulated Label Studio export."""
    export = _write_export(out)
    click.echo(f"In {export}, simulated annotators sort support messages by topic.\n")
    arguments = ["--out", str(out), "--", str(export)]
    with aggregate.command.make_context("aggregate", arguments, parent=ctx) as parsed:
        aggregate.command.invoke(parsed)
    click.echo(f"\nOpen the report in a browser: {(out / 'report.html').resolve().as_uri()}")
    click.echo("For your own answers, run: aggregation-hub aggregate FILE --out DIR")


def _write_export(folder: Path) -> Path:
    """Copies the bundled export to where the user can look at it, and returns its path."""
    export = folder / "demo-export.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        export.write_bytes((files(__package__) / "_demo.json").read_bytes())
    except OSError as error:
        raise RunError(
            f"cannot write to {folder}: {error.strerror}. Choose another folder with --out."
        ) from None
    return export
