"""Models in which the docstring under a field is that field's help."""

import ast
import inspect
from itertools import pairwise
from textwrap import dedent
from typing import Any

from pydantic import BaseModel, ConfigDict

OWN_PACKAGES = ("aggregation_hub", "aggregation_hub_plugins", "aggregation_hub_adapters")


def is_own(module: str) -> bool:
    """Whether the module with this name came with the hub."""
    return module.partition(".")[0] in OWN_PACKAGES


class Documented(BaseModel):
    """pydantic reads such docstrings as each class is defined, which would slow every start.

    So the hub's own classes are read only when somebody asks for their JSON Schema.
    """

    model_config = ConfigDict(defer_build=True)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.model_config["use_attribute_docstrings"] = not is_own(cls.__module__)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> dict[str, Any]:
        schema: dict[str, Any] = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            described = properties.get(field.alias or name)
            if described is not None and (text := _help(cls, name)):
                described.setdefault("description", text)
        return schema


def _help(model: type[BaseModel], field: str) -> str | None:
    """The docstring under a field, if one of the hub's own classes defines the field."""
    owner = next(base for base in model.__mro__ if field in inspect.get_annotations(base))
    if not is_own(owner.__module__):
        return None
    definition = ast.parse(dedent(inspect.getsource(owner))).body[0]
    assert isinstance(definition, ast.ClassDef)
    for statements in pairwise(definition.body):
        match statements:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))) if name == field:
                return inspect.cleandoc(text)
    return None
