"""Finds the installed plugins, and looks them up by name."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from aggregation_hub.errors import InputError, nearest, suggest
from aggregation_hub.kinds import KINDS
from aggregation_hub.model import Values
from aggregation_hub.plugins import hooks
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Source
from aggregation_hub.result.sink import Sink

P = TypeVar("P", bound=Plugin)

ROLES: tuple[type[Plugin], ...] = (Aggregator, Filter, Grouper, Source, Sink)


@dataclass(frozen=True)
class Entry:
    """A plugin class, and the distribution or file that registered it."""

    plugin: type[Plugin]
    origin: str

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds that an aggregator can serve."""
        if not issubclass(self.plugin, Aggregator):
            return ()
        served = self.plugin.values_type()
        return tuple(name for name, values in KINDS.items() if issubclass(values, served))


@dataclass(frozen=True)
class Registry:
    """The plugins that loaded, and a sentence on each module that did not."""

    entries: tuple[Entry, ...] = ()
    broken: tuple[str, ...] = ()

    def with_module(self, load: Callable[[], object], name: str, origin: str) -> "Registry":
        """Adds what one module registers. If it fails, that is noted, and none of it is added."""
        try:
            found = [Entry(plugin, origin) for plugin in _registered_by(load())]
        except (Exception, SystemExit) as error:
            fault = f'The plugin "{name}" of {origin} is broken: {_explain(error)}'
            return Registry(self.entries, (*self.broken, fault))
        known = {entry.plugin for entry in self.entries}
        return Registry((*self.entries, *(e for e in found if e.plugin not in known)), self.broken)

    def with_files(self, paths: Iterable[Path]) -> "Registry":
        """Adds the plugins of local Python files. A file that was asked for must load."""
        registry = self
        for path in dict.fromkeys(paths):
            if not path.is_file() or path.suffix != ".py":
                raise InputError(f"{path}: no such Python file of plugins.")
            registry = registry.with_module(partial(_import_file, path), path.stem, str(path))
            if registry.broken != self.broken:
                raise InputError(registry.broken[-1])
        return registry

    def named(self, name: str, *roles: type[Plugin]) -> list[Entry]:
        """Every plugin of these roles with this name, of which there is at least one."""
        entries = [entry for entry in self.entries if issubclass(entry.plugin, roles)]
        if matches := [entry for entry in entries if entry.plugin.name == name]:
            return matches
        role_by_name = {entry.plugin.name: entry.plugin.role for entry in entries}
        if meant := nearest(name, role_by_name):
            role = role_by_name[meant]
        else:
            role = roles[0].role if len(roles) == 1 else "plugin"
        advice = suggest(name, role_by_name)
        raise InputError(" ".join([f'unknown {role} "{name}". {advice}', *self.broken]))

    def role_of(self, name: str, *roles: type[Plugin]) -> type[Plugin]:
        """Which of these roles the plugins with this name have. It must be only one."""
        by_role = {entry.plugin.role: entry for entry in self.named(name, *roles)}
        plugin = _only(list(by_role.values()))
        return next(role for role in roles if issubclass(plugin, role))

    def find(self, name: str, role: type[P]) -> type[P]:
        """The one filter, grouper, source or sink with this name."""
        plugin = _only(self.named(name, role))
        assert issubclass(plugin, role)
        return plugin

    def aggregator(self, name: str, values_type: type[Values[Any]]) -> type[Aggregator[Any]]:
        """The aggregator with this name that is written most nearly for this kind."""
        for kind in values_type.__mro__:
            fitting = [
                entry
                for entry in self.named(name, Aggregator)
                if issubclass(entry.plugin, Aggregator) and entry.plugin.values_type() is kind
            ]
            if fitting and issubclass(plugin := _only(fitting), Aggregator):
                return plugin
        raise InputError(
            f'"{name}" cannot aggregate the kind {values_type.kind}. '
            f"Choose from: {', '.join(self.aggregators_for(values_type.kind))}."
        )

    def aggregators_for(self, kind: str) -> list[str]:
        """The names of the aggregators that serve a kind."""
        return sorted({entry.plugin.name for entry in self.entries if kind in entry.kinds})


@cache
def installed() -> Registry:
    """The plugins of every installed distribution."""
    registry = Registry()
    for point in sorted(entry_points(group=hooks.PROJECT), key=lambda point: point.value):
        origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
        registry = registry.with_module(point.load, point.name, origin)
    return registry


def _explain(error: BaseException) -> str:
    """The error, with the line of the plugin's module that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    file = next((frame.filename for frame in frames if frame.name == "<module>"), None)
    places = (f" ({file}:{frame.lineno})" for frame in reversed(frames) if frame.filename == file)
    return f"{type(error).__name__}: {error}{next(places, '')}"


def _registered_by(module: object) -> list[type[Plugin]]:
    # A manager for each module keeps one module's failing hook from hiding the others' plugins.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    if not manager.get_hookcallers(module):
        raise TypeError("it has no function marked with @hookimpl")
    return [
        _checked(plugin, role)
        for role in ROLES
        for plugins in getattr(manager.hook, f"register_{role.role}s")()
        for plugin in plugins
    ]


def _checked(plugin: object, role: type[Plugin]) -> type[Plugin]:
    if not (isinstance(plugin, type) and issubclass(plugin, role)):
        raise TypeError(f"register_{role.role}s gave {plugin!r}, not a subclass of {role.__name__}")
    if not isinstance(getattr(plugin, "name", None), str):
        raise TypeError(f"{plugin.__name__} has no name")
    if inspect.isabstract(plugin):
        raise TypeError(f"{plugin.__name__} lacks {', '.join(sorted(plugin.__abstractmethods__))}")
    if issubclass(plugin, Aggregator):
        plugin.values_type()
    plugin.model_rebuild()  # An option of a type that pydantic cannot read shows only now.
    return plugin


def _only(entries: list[Entry]) -> type[Plugin]:
    first, *others = entries
    if others:
        what = first.plugin.role if first.plugin.role == others[0].plugin.role else "name"
        raise InputError(
            f"both {first.origin} and {others[0].origin} register the {what} "
            f'"{first.plugin.name}". Uninstall or rename one of them.'
        )
    return first.plugin


def _import_file(path: Path) -> object:
    name = f"_aggregation_hub_local_{sha256(bytes(path.resolve())).hexdigest()[:12]}"
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = str(path.absolute())
    # An import would write bytecode beside the file, and miss an edit within the same second.
    exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    return module
