"""`aggregation-hub plugins`."""

import inspect
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options

if TYPE_CHECKING:
    from aggregation_hub.registry import Entry


@click.command("plugins")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@_options.plugin_files
def command(name: str | None, as_json: bool, plugins: tuple[Path, ...]) -> None:
    """List the installed plugins, or explain one."""
    from aggregation_hub.registry import ROLES, installed

    registry = installed().with_files(plugins)
    entries = registry.named(name, *ROLES) if name else registry.entries
    order = [role.role for role in ROLES]
    described = sorted(map(_describe, entries), key=lambda p: (order.index(p["role"]), p["name"]))
    if as_json:
        click.echo(json.dumps(described, indent=2))
    elif name:
        click.echo("\n\n".join(map(_explain, described)))
    else:
        _list(described)
    for fault in registry.broken:
        click.echo(f"Warning: {fault}", err=True)


def _describe(entry: "Entry") -> dict[str, Any]:
    return {
        "name": entry.plugin.name,
        "role": entry.plugin.role,
        "kinds": list(entry.kinds),
        "origin": entry.origin,
        "description": inspect.cleandoc(entry.plugin.__doc__ or ""),
        "options": entry.plugin.model_json_schema().get("properties", {}),
    }


def _explain(plugin: dict[str, Any]) -> str:
    kinds = f" for {', '.join(plugin['kinds'])}" if plugin["kinds"] else ""
    lines = [f"{plugin['name']}: {plugin['role']}{kinds}, from {plugin['origin']}"]
    lines += [f"  {line}".rstrip() for line in plugin["description"].splitlines()]
    for name, option in plugin["options"].items():
        default = f" (default: {json.dumps(option['default'])})" if "default" in option else ""
        lines.append(f"  * {name}{default}: {' '.join(option.get('description', '').split())}")
    return "\n".join(lines)


def _list(plugins: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    rows: dict[tuple[str, str, str], tuple[dict[str, None], dict[str, None]]] = {}
    for plugin in plugins:
        kinds, options = rows.setdefault(
            (plugin["role"], plugin["name"], plugin["origin"]), ({}, {})
        )
        kinds |= dict.fromkeys(plugin["kinds"])
        options |= dict.fromkeys(plugin["options"])
    whole = [Column(title, no_wrap=True) for title in ("Role", "Name")]
    table = Table(
        *whole, "Kinds", "Options", Column("Origin", overflow="fold"), box=None, pad_edge=False
    )
    for (role, name, origin), (kinds, options) in rows.items():
        table.add_row(role, name, ", ".join(kinds), ", ".join(options), origin)
    Console(markup=False).print(table)
    click.echo("\nFor what one does, run: aggregation-hub plugins NAME")
