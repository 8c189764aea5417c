"""`aggregation-hub plugins`."""

import inspect
import json
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import click

from aggregation_hub.cli import _options

if TYPE_CHECKING:
    from aggregation_hub.registry import Entry, KindEntry, Registry


@click.command("plugins")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@_options.plugin_files
def command(name: str | None, as_json: bool, plugins: tuple[Path, ...]) -> None:
    """List the installed plugins and kinds, or explain one."""
    from aggregation_hub.registry import installed

    registry = installed().with_files(plugins)
    described = _describe_all(registry, name)
    if as_json:
        click.echo(json.dumps(described, indent=2))
    elif name:
        click.echo("\n\n".join(map(_explain, described)))
    else:
        _list(described, list(registry.kinds))
    for fault in registry.broken:
        click.echo(f"Warning: {fault}", err=True)


def _describe_all(registry: "Registry", name: str | None) -> list[dict[str, Any]]:
    """Every plugin and then every kind, or only those with this name."""
    from aggregation_hub.plugins.hooks import ROLES

    def place(plugin: dict[str, Any]) -> tuple[int, str, list[int]]:
        kinds = [list(registry.kinds).index(kind) for kind in plugin["kinds"]]
        is_general = len(kinds) == len(registry.kinds)  # A fallback follows what it stands in for.
        return ROLES.index(plugin["role"]), plugin["name"], [is_general, *kinds]

    entries = [entry for entry in registry.entries if name in (None, entry.plugin.name)]
    kinds = [entry for kind, entry in registry.kinds.items() if name in (None, kind)]
    if name and not entries and not kinds:
        registry.named(name)  # Raises, with the nearest name.
    plugins = sorted((_describe(entry, registry) for entry in entries), key=place)
    return [*plugins, *map(_describe_kind, kinds)]


def _describe_kind(entry: "KindEntry") -> dict[str, Any]:
    summary = inspect.cleandoc(entry.values_type.__doc__ or "")
    return {
        "name": entry.values_type.kind,
        "role": "kind",
        "kinds": [],
        "origin": entry.origin,
        "description": f"{summary}\nA label is {entry.values_type.expects}.".strip(),
        "options": {},
    }


def _describe(entry: "Entry", registry: "Registry") -> dict[str, Any]:
    from aggregation_hub.spec.json_schema import Lenient

    schema = entry.plugin.model_json_schema(schema_generator=Lenient)
    return {
        "name": entry.plugin.name,
        "role": entry.plugin.role,
        "kinds": [kind for kind in entry.kinds if kind in registry.kinds],
        "origin": entry.origin,
        "description": inspect.cleandoc(entry.plugin.__doc__ or ""),
        "options": {
            name: option | {"required": name in schema.get("required", ())}
            for name, option in schema.get("properties", {}).items()
        },
    }


def _explain(plugin: dict[str, Any]) -> str:
    kinds = f" for {', '.join(plugin['kinds'])}" if plugin["kinds"] else ""
    lines = [f"{plugin['name']}: {plugin['role']}{kinds}, from {plugin['origin']}"]
    lines += [f"  {line}".rstrip() for line in plugin["description"].splitlines()]
    lines += ["", "  Options:"] if plugin["options"] else []
    for name, option in plugin["options"].items():
        lines.append(f"    {name}{_terms(option)}")
        lines += [f"        {line}" for line in wrap(option.get("description", ""), 88)]
    return "\n".join(lines)


def _terms(option: dict[str, Any]) -> str:
    terms = ["required"] if option["required"] else []
    if choices := [each for form in option.get("anyOf", [option]) for each in form.get("enum", ())]:
        terms.append(f"one of {', '.join(map(str, choices))}")
    if option.get("default") not in (None, [], {}):
        terms.append(f"default: {json.dumps(option['default'], ensure_ascii=False)}")
    return f" ({'; '.join(terms)})" if terms else ""


def _list(plugins: list[dict[str, Any]], all_kinds: list[str]) -> None:
    """A table for each origin, in which an aggregator's classes for several kinds share a row."""
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False, emoji=False)
    for origin in sorted({plugin["origin"] for plugin in plugins}):
        whole = [Column(title, no_wrap=True) for title in ("Role", "Name")]
        folded = [Column(title, overflow="fold") for title in ("Kinds", "Options")]
        table = Table(*whole, *folded, box=None)
        own = (plugin for plugin in plugins if plugin["origin"] == origin)
        for (role, name), group in groupby(own, key=itemgetter("role", "name")):
            classes = list(group)
            kinds = [kind for kind in all_kinds if any(kind in each["kinds"] for each in classes)]
            options = dict.fromkeys(option for each in classes for option in each["options"])
            served = "all" if len(kinds) == len(all_kinds) else ", ".join(kinds)
            table.add_row(role, name, served, ", ".join(options))
        click.echo(f"From {origin}:")
        console.print(table)
        click.echo()
    click.echo("For what one does, run: aggregation-hub plugins NAME")
