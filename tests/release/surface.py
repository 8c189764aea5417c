"""Everything that a program may rely on, a fact a line.

At a release, save them: python -m tests.release.surface > tests/release/VERSION.txt
"""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import click
import pandas as pd
from pydantic import BaseModel

import aggregation_hub
import aggregation_hub.testing
from aggregation_hub import KINDS, aggregate
from aggregation_hub.cli import main
from aggregation_hub.registry import installed
from aggregation_hub.spec.shape import SpecKeys
from aggregation_hub.testing import simulate

DEMO = Path(__file__).parents[2] / "examples" / "demo"


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = (
            position
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            else parameter.kind.description
        )
        if parameter.name not in ("self", "cls") and not parameter.name.startswith("_"):
            yield f"{name}({parameter.name}) {place}"
            if parameter.default is not parameter.empty:
                yield f"{name}({parameter.name}) is optional"


def members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("aggregation_hub")]
    names = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    for member in names - set(dir(BaseModel)):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(found := getattr(cls, member, None)) or inspect.ismethod(found):
                yield from parameters(f"{name}.{member}", found)
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        yield from parameters(name, cls)


def python():
    for module in (aggregation_hub, aggregation_hub.testing):
        for short in module.__all__:
            yield (name := f"{module.__name__.replace('aggregation_hub', 'hub')}.{short}")
            if inspect.isfunction(thing := getattr(module, short)):
                yield from parameters(name, thing)
            elif inspect.isclass(thing):
                yield from members(name, thing)


def flags():
    context = click.Context(main)
    for name in main.list_commands(context):
        yield name
        for flag in main.get_command(context, name).params:
            for spelling in flag.opts:
                yield f"{name} {spelling}"
                yield from (
                    f"{name} {spelling} {each}" for each in getattr(flag.type, "choices", ())
                )


def spec_keys():
    schema = SpecKeys.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        yield from model.get("properties", ())


def plugins():
    for entry in installed().entries:
        plugin = entry.plugin
        if plugin.__module__.startswith(("aggregation_hub_plugins.", "aggregation_hub_adapters.")):
            for kind in entry.kinds or [""]:
                yield (name := f"{plugin.role} {plugin.name} {kind}".strip())
                yield from (f"{name}: {option}" for option in plugin.model_fields)


def keys(record, path=""):
    for key, value in record.items():
        yield f"{path}{key}"
        if isinstance(value, dict) and key not in ("dropped", "review", "workers"):
            yield from keys(value, f"{path}{key}.")


def outputs():
    runs = [{"answers": DEMO / "export.json", "gold": DEMO / "truth.csv"}]
    for kind, values in KINDS.items():
        item = {"item": ["left", "right"]} if values.on_pairs else {}
        runs.append({"answers": simulate(kind, items=20).answers, "kind": kind, **item})
    for run in runs:
        with tempfile.TemporaryDirectory() as out:
            aggregate(**run, out=out)
            yield from (path.name for path in Path(out).iterdir())
            for path in Path(out).glob("*.csv"):
                yield from (f"{path.name}: {column}" for column in pd.read_csv(path, nrows=0))
            yield from keys(json.loads(Path(out, "run.json").read_text()), "run.json: ")


def facts():
    parts = (python, flags, spec_keys, plugins, outputs)
    return {f"{part.__name__} {fact}" for part in parts for fact in part()}


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
