"""Writes the pages of the reference that come from the code. A test keeps them up to date.

python docs/generate_reference.py
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

import aggregation_hub
import aggregation_hub.testing
from aggregation_hub.cli import main
from aggregation_hub.plugins.hooks import ROLES
from aggregation_hub.registry import installed
from aggregation_hub.spec import shape
from aggregation_hub.spec.json_schema import Lenient
from aggregation_hub.spec.schedule import Schedule

FOLDER = Path(__file__).parent / "reference"

_NOTICE = "<!-- Written by docs/generate_reference.py. Edit the code, and run that again. -->"
_SECTIONS_OF_A_SPEC = {
    "The top level": shape.SpecKeys,
    "`questions.NAME`": shape.QuestionKeys,
    "`review`": shape.ReviewKeys,
    "`require`": shape.RequireKeys,
    "`schedule`": Schedule,
    "The executor `threads`": shape.ThreadsKeys,
    "The executor `dask`": shape.DaskKeys,
}
_CONSTANTS = {
    "BoolArray": "The type of a numpy array of booleans.",
    "FloatArray": "The type of a numpy array of floats.",
    "IntArray": "The type of a numpy array of integers.",
    "hookimpl": "Marks a function, such as `register_aggregators`, that returns plugins.",
    "KINDS": "Maps the name of each kind of answer to its class.",
    "SpecPath": "The type of an option that is a path, relative to the spec's folder.",
    "TIE_TOLERANCE": "How close two labels' scores must be to count as a tie.",
}
"""The purposes of the public names that have no docstring."""
_BUILT_IN = ("aggregation_hub_plugins.", "aggregation_hub_adapters.")


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "Each command also explains itself, with `aggregation-hub COMMAND --help`."
    root = click.Context(main, info_name="aggregation-hub")
    of_aggregate: list[tuple[str, str]] = []
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        assert command is not None
        context = click.Context(command, root, name)
        yield f"## {name}"
        yield f"`aggregation-hub {name} {' '.join(command.collect_usage_pieces(context))}`"
        yield _prose(command.help)
        flags = list(_flags(context))
        yield _table(("Flag", "Meaning"), [each for each in flags if each not in of_aggregate])
        if shared := ", ".join(flag for flag, text in flags if (flag, text) in of_aggregate):
            yield f"It shares these flags with [`aggregate`](#aggregate): {shared}."
        if name == "aggregate":
            of_aggregate = flags


def _flags(context: click.Context) -> Iterator[tuple[str, str]]:
    for parameter in context.command.params:
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
            yield f"`{record[0]}`", _in_words(record[1])


def _in_words(help_text: str) -> str:
    """A flag's help, with click's notes, such as "[default: 2; x>=1]", as sentences."""
    text = re.sub(r"\[default: ([^];]+)[^]]*]", r"The default is `\1`.", help_text)
    return re.sub(r"\[[^]]*x[<>][^]]*]", "", text).replace("[required]", "Required.")


def spec_keys() -> Iterator[str]:
    yield "# Keys of a spec"
    yield "[Write a spec](../spec.md) shows how these fit together."
    yield (
        "A value is read as text unless its key needs a number or a boolean, so labels such as "
        "`yes`, `no` and `01` need no quotes. An empty value, `~` or `null` leaves a key at its "
        "default."
    )
    for title, model in _SECTIONS_OF_A_SPEC.items():
        yield f"## {title}"
        yield _options(model, "Key")


def plugins() -> Iterator[str]:
    yield "# Built-in plugins"
    yield (
        "In a [spec](../spec.md), a plugin's options go under `with`. On the command line, `--set` "
        "gives the options of a method or a grouper, and the others have [flags](commands.md)."
    )
    registry = installed()
    ours = [each for each in registry.entries if each.plugin.__module__.startswith(_BUILT_IN)]
    for role in ROLES:
        entries = [each for each in ours if each.plugin.role == role]
        yield f"## {role.capitalize()}s" if entries else ""
        for entry in sorted(entries, key=lambda each: (each.plugin.name, sorted(each.kinds))):
            kinds = [kind for kind in sorted(entry.kinds) if kind in registry.kinds]
            served = "any other kind" if len(kinds) == len(registry.kinds) else ", ".join(kinds)
            yield f"### {_title(entry.plugin.name, role, served)}"
            yield _prose(entry.plugin.__doc__)
            yield _options(entry.plugin, "Option")


def _title(name: str, role: str, kinds: str) -> str:
    """A plugin's heading, which tells it from others of the same name."""
    if role == "aggregator":
        return f"`{name}` for {kinds}"
    return f"The {role} `{name}`" if role in ("source", "sink") else f"`{name}`"


def public_names() -> Iterator[str]:
    yield "# Public names"
    yield "Later releases keep these working. In Python, `help(NAME)` gives the details of each."
    for module in (aggregation_hub, aggregation_hub.testing):
        names = sorted(module.__all__, key=str.lower)
        rows = [(f"`{name}`", _purpose(name, getattr(module, name))) for name in names]
        yield f"## `{module.__name__}`"
        yield _table(("Name", "Purpose"), rows)


def _purpose(name: str, thing: object) -> str:
    if inspect.isclass(thing) or inspect.isfunction(thing):
        return _prose(thing.__doc__).partition("\n")[0]
    return _CONSTANTS[name]


def _options(model: Any, noun: str) -> str:
    schema = model.model_json_schema(schema_generator=Lenient)
    rows = [
        (f"`{name}`", _default(each, name in schema.get("required", ())), _meaning(each))
        for name, each in schema.get("properties", {}).items()
    ]
    return _table((noun, "Default", "Meaning"), rows)


def _default(option: Mapping[str, Any], is_required: bool) -> str:
    if is_required:
        return "Required"
    return "" if option.get("default") in (None, [], {}) else f"`{json.dumps(option['default'])}`"


def _meaning(option: Mapping[str, Any]) -> str:
    forms = [option, option.get("items", {}), *option.get("anyOf", ())]
    choices = ", ".join(f"`{each}`" for form in forms for each in form.get("enum", ()))
    return f"{option.get('description', '')} {f'One of {choices}.' if choices else ''}"


def _prose(docstring: str | None) -> str:
    """A docstring's paragraphs, each on one line, without its examples."""
    paragraphs = re.split(r"\n\s*\n", inspect.cleandoc(docstring or "").replace("\b", ""))
    lines = [" ".join(each.split()) for each in paragraphs if ">>>" not in each]
    # Markdown would take a line that starts with a comment sign for a heading.
    return "\n\n".join(f"`{line}`" if line.startswith("#") else line for line in lines)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table, or nothing if it has no rows. A bar in a cell would end the cell."""
    cells = [[" ".join(cell.replace("|", ",").split()) for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *cells] if cells else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def pages() -> dict[Path, str]:
    """What each generated page should hold."""
    sources = {
        "commands": commands,
        "spec-keys": spec_keys,
        "built-in-plugins": plugins,
        "public-names": public_names,
    }
    return {
        FOLDER / f"{name}.md": "\n\n".join(filter(None, [*blocks(), _NOTICE])) + "\n"
        for name, blocks in sources.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
