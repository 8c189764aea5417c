"""`aggregation-hub schema`."""

import json
from pathlib import Path

import click

from aggregation_hub.cli import _options


@click.command("schema")
@_options.plugin_files
def command(plugins: tuple[Path, ...]) -> None:
    """Print a JSON Schema of the spec, for editors.

    It includes the installed plugins. Save it as schema.json, and begin a spec with this line:

    \b
    # yaml-language-server: $schema=schema.json
    """
    from aggregation_hub.registry import installed
    from aggregation_hub.spec.json_schema import spec_schema

    registry = installed().with_files(plugins)
    click.echo(json.dumps(spec_schema(registry), indent=2))
    for fault in registry.broken:
        click.echo(f"Warning: {fault}", err=True)
