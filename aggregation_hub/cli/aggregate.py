"""`aggregation-hub aggregate`."""

from pathlib import Path
from typing import Any

import click

from aggregation_hub.cli import _options
from aggregation_hub.cli._running import run_and_summarize


@click.command("aggregate")
@click.option(
    "--out", metavar="DIR", required=True, type=_options.PATH_OR_URL, help="The folder to write."
)
@click.option("--method", metavar="NAME", default="auto", show_default=True, help="The aggregator.")
@_options.settings
@click.option("--grouper", metavar="NAME", help="For similarity. --set reaches its options too.")
@_options.reading
@_options.content
@_options.models
@_options.reviewing
@click.option(
    "--require",
    metavar="MEASURE=VALUE",
    multiple=True,
    callback=_options.assignments,
    help="Exit with status 3 unless alpha, accuracy or done reaches this. Repeatable.",
)
@click.option(
    "--format",
    default="csv",
    type=click.Choice(["csv", "jsonl", "parquet", "label_studio"]),
    help="Of the tables written.",
)
@click.option(
    "--export",
    metavar="FORMAT",
    multiple=True,
    help="Write training data to DIR/export: jsonl, parquet, conll, coco, yolo or preference. "
    "Repeatable.",
)
@click.option("--finished-only", is_flag=True, help="Export only gold, decided and settled items.")
@click.option("--split", metavar="SIZES", help="Of train, validation and test, such as 80,10,10.")
@click.option(
    "--export-field", metavar="FIELD", help="The field with the text, picture or prompt to export."
)
@click.option(
    "--pictures", metavar="DIR", type=_options.PATH, help="The items' pictures, for the report."
)
@click.option(
    "--picture-host",
    "picture_hosts",
    metavar="HOST",
    multiple=True,
    help="A server that the report may fetch pictures from. Repeatable.",
)
@_options.plugin_files
@_options.seed
def command(
    files: tuple[Path, ...],
    out: Path,
    method: str,
    options: dict[str, str],
    grouper: str | None,
    content: str | None,
    models: tuple[str, ...],
    require: dict[str, str],
    format: str,
    export: tuple[str, ...],
    finished_only: bool,
    split: str | None,
    export_field: str | None,
    pictures: Path | None,
    picture_hosts: tuple[str, ...],
    plugins: tuple[Path, ...],
    seed: int,
    **flags: Any,
) -> None:
    """Find the consensus of the answers in files."""
    from aggregation_hub.api import files_spec
    from aggregation_hub.engine.runner import Runner
    from aggregation_hub.finder import Finder
    from aggregation_hub.plugins.roles import Aggregator, Grouper

    registry = Finder.with_files(plugins)
    registry.named(method, Aggregator)  # Unlike a step of a chain, it cannot be a filter.
    chain = [{"use": method, "with": options}]
    if grouper:
        fields = registry.named(grouper, Grouper)[0].plugin.model_fields
        chain.append(
            {"use": grouper, "with": {key: options.pop(key) for key in fields if key in options}}
        )
    review = _options.pop_review(flags)
    exporting = {
        "formats": export,
        "finished_only": finished_only,
        "split": split,
        "field": export_field,
    }
    spec = files_spec(
        files,
        _options.given(flags),
        chain=chain,
        content=content,
        models=models,
        review=review,
        require=require,
        out=out,
        format=format,
        reporting={"pictures": pictures, "picture_hosts": picture_hosts},
        exporting=_options.given(exporting),
        seed=seed,
        plugins=plugins,
    )
    run_and_summarize(lambda progress: Runner(spec, progress=progress).run())
