"""`aggregation-hub new-plugin`."""

import re
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from aggregation_hub.errors import InputError, RunError
from aggregation_hub.wording import quoted

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")
_MAX_NAME_LENGTH = 60

_USES = {
    "aggregator": "chain: [$name]",
    "filter": "chain: [$name, auto]",
    "grouper": "chain: [auto, $name]",
    "source": "source:\n  use: $name\n  with: {database: answers.sqlite}",
    "sink": "sinks:\n  - use: $name\n    with: {path: labels.json}",
    "kind": "questions:\n  label: {kind: $name}",
}
"""How a spec names a new plugin of each role."""


@click.command("new-plugin")
@click.argument("name")
@click.option(
    "--role",
    default="aggregator",
    show_default=True,
    type=click.Choice(list(_USES)),
    help="What the plugin is.",
)
def command(name: str, role: str) -> None:
    """Start a plugin, as a package in the new folder NAME."""
    module = f"aggregation_hub_{name.lower().replace('-', '_')}"
    _verify(name, module)
    words = {
        "name": name,
        "role": role,
        "module": module,
        "distribution": module.replace("_", "-"),
        "Class": re.sub("[_-]", "", f"{name} {role}".title()).replace(" ", ""),
        "release": version("aggregation-hub"),
        "use": Template(_USES[role]).substitute(name=name),
    }
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}/__init__.py": f"{role}.py",
        f"tests/test_{role}.py": f"test_{role}.py",
    }
    for target, template in templates.items():
        text = (files(__package__) / "_templates" / f"{template}.in").read_text("utf-8")
        path = Path(name, target)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(words), "utf-8")
        except OSError as error:
            raise RunError(f"{path}: cannot write it: {error.strerror}.") from None
    click.echo(
        f'Wrote the {role} "{name}". Its code is in {Path(name, module, "__init__.py")}. Next:\n\n'
        f"  pip install --editable ./{name} pytest\n"
        f"  pytest {name}\n"
        f"  aggregation-hub plugins {name}"
    )


def _verify(name: str, module: str) -> None:
    from aggregation_hub.registry import installed

    if len(name) > _MAX_NAME_LENGTH or not _NAME.fullmatch(name):
        raise InputError(
            f"{quoted(name)} cannot name a plugin. Use up to {_MAX_NAME_LENGTH} letters, digits, "
            "and _ or - between them, starting with a letter, as in my_vote."
        )
    if Path(name).exists():
        raise InputError(f"{name}: it already exists here. Choose another name, or move it away.")
    for entry in installed().entries:
        if entry.plugin.name == name:
            raise InputError(f'{entry.origin} already has a plugin "{name}". Choose another name.')
    if kind := installed().kinds.get(name):
        raise InputError(f'{kind.origin} already has a kind "{name}". Choose another name.')
    if find_spec(module):
        raise InputError(f"a package {module} is already installed. Choose another name.")
