"""Calls one module's hooks, and verifies the classes that they return."""

import inspect
import traceback
from typing import Any, NamedTuple

import pluggy

from aggregation_hub.model import Values
from aggregation_hub.plugins import hooks
from aggregation_hub.plugins.documented import is_own
from aggregation_hub.plugins.roles import Aggregator, Plugin


class Registration(NamedTuple):
    """The classes that one module registers."""

    plugins: list[type[Plugin]]
    kinds: list[type[Values[Any]]]


def registered_by(module: object) -> Registration:
    """What the module's hooks return. Raises if the hub could not use one of the classes."""
    # A manager for each module keeps one module's failing hook from hiding the others' plugins.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    if not manager.get_hookcallers(module):
        raise TypeError("it has no function marked with @hookimpl")

    def returned(role: str) -> list[object]:
        return [each for group in getattr(manager.hook, f"register_{role}s")() for each in group]

    return Registration(
        plugins=[_verified_plugin(each, role) for role in hooks.ROLES for each in returned(role)],
        kinds=[verified_kind(each) for each in returned("kind")],
    )


def verified_kind(kind: object) -> type[Values[Any]]:
    """`kind`, if it is a complete subclass of `Values`. Otherwise raises a TypeError."""
    if not (isinstance(kind, type) and issubclass(kind, Values)):
        raise TypeError(f"register_kinds gave {kind!r}, not a subclass of Values")
    for attribute, meaning in (("kind", "its name"), ("expects", "what a label looks like")):
        if not isinstance(getattr(kind, attribute, None), str):
            raise TypeError(f"{kind.__name__} must set `{attribute}` to {meaning}")
    _require_concrete(kind)
    return kind


def explain(error: BaseException) -> str:
    """The error in words, with the line of the plugin's module that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    file = next((frame.filename for frame in frames if frame.name == "<module>"), None)
    places = (f" ({file}:{frame.lineno})" for frame in reversed(frames) if frame.filename == file)
    return f"{type(error).__name__}: {error}{next(places, '')}"


def _verified_plugin(plugin: object, role: str) -> type[Plugin]:
    if not (
        isinstance(plugin, type)
        and issubclass(plugin, Plugin)
        and getattr(plugin, "role", None) == role
    ):
        raise TypeError(f"register_{role}s gave {plugin!r}, not a subclass of {role.title()}")
    if not isinstance(getattr(plugin, "name", None), str):
        raise TypeError(f"{plugin.__name__} has no name")
    _require_concrete(plugin)
    if issubclass(plugin, Aggregator):
        plugin.values_type()
    if not is_own(plugin.__module__):
        plugin.model_rebuild()  # An option of a type that pydantic cannot read shows only now.
    return plugin


def _require_concrete(subclass: Any) -> None:
    if inspect.isabstract(subclass):
        missing = ", ".join(sorted(subclass.__abstractmethods__))
        raise TypeError(f"{subclass.__name__} lacks {missing}")
