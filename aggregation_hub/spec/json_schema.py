"""The spec as a JSON Schema, with the names and options of the plugins and kinds in a registry."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Source
from aggregation_hub.registry import Registry
from aggregation_hub.result.sink import Sink
from aggregation_hub.spec.shape import VERSION, SpecKeys

_ROLES: dict[str, tuple[type[Plugin], ...]] = {
    "source": (Source,),
    "step": (Filter, Aggregator, Grouper),
    "sink": (Sink,),
}


class Lenient(GenerateJsonSchema):
    """Lets an option that JSON cannot describe, such as a function, be anything."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        return {}


class _AsEditorsRead(Lenient):
    """An editor takes `7` for a number and `${PORT}` for text, where the hub accepts either."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().int_schema(schema))

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().float_schema(schema))

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_variable(super().bool_schema(schema))


def spec_schema(registry: Registry) -> dict[str, Any]:
    """What a spec may hold, as far as that does not depend on the answers."""
    plugins = [entry.plugin for entry in registry.entries]
    models: list[type[BaseModel]] = [SpecKeys, *plugins]
    references, whole = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsEditorsRead
    )
    definitions = whole["$defs"]
    options = {plugin: references[plugin, "validation"] for plugin in plugins}
    for plugin, reference in options.items():
        if issubclass(plugin, Sink) and plugin.inherit.__code__ is not Sink.inherit.__code__:
            # What such a sink requires may come from the source.
            definitions[reference["$ref"].rpartition("/")[2]].pop("required", None)
    for use, roles in _ROLES.items():
        definitions[use] = _uses({p: options[p] for p in plugins if issubclass(p, roles)})
    del definitions["_Use"]

    spec: dict[str, Any] = definitions.pop(SpecKeys.__name__)
    keys, question = spec["properties"], definitions["QuestionKeys"]["properties"]
    keys["version"]["const"] = VERSION
    keys["source"]["$ref"] = "#/$defs/source"
    keys["sinks"]["items"] = {"$ref": "#/$defs/sink"}
    keys["chain"]["items"] = question["chain"]["anyOf"][0]["items"] = {"$ref": "#/$defs/step"}
    question["kind"]["anyOf"][0] = {"enum": list(registry.kinds)}
    header = {"$schema": Lenient.schema_dialect, "title": "Aggregation Hub spec"}
    return spec | header | {"$defs": definitions}


def _uses(options: Mapping[type[Plugin], JsonSchemaValue]) -> JsonSchemaValue:
    """A plugin's bare name, or `use` and `with`. One name may be a class for each kind."""
    named: dict[str, list[type[Plugin]]] = {}
    for plugin in sorted(options, key=lambda plugin: plugin.name):
        named.setdefault(plugin.name, []).append(plugin)
    names = [
        {"const": name, "description": inspect.cleandoc(plugins[0].__doc__ or "")}
        for name, plugins in named.items()
    ]
    with_options = {
        "type": "object",
        "properties": {"use": {"anyOf": names}, "with": {"description": "The plugin's options."}},
        "required": ["use"],
        "additionalProperties": False,
        "allOf": [
            {
                "if": {"properties": {"use": {"const": name}}},
                "then": {"properties": {"with": {"anyOf": [options[each] for each in plugins]}}},
            }
            for name, plugins in named.items()
        ],
    }
    return {"anyOf": [*names, with_options]}


def _or_variable(schema: JsonSchemaValue) -> JsonSchemaValue:
    return schema | {"type": [schema["type"], "string"], "pattern": r"\$\{\w+\}"}
