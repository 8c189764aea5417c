"""Finds the installed plugins and kinds, and looks them up by name."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points, version
from pathlib import Path
from typing import Any, TypeVar

from aggregation_hub.errors import InputError, nearest, suggest
from aggregation_hub.model import Values
from aggregation_hub.plugins import built_in_kinds, hooks
from aggregation_hub.plugins.documented import is_own
from aggregation_hub.plugins.local_files import LocalFiles
from aggregation_hub.plugins.registration import explain, registered_by
from aggregation_hub.plugins.roles import Aggregator, Plugin

P = TypeVar("P", bound=Plugin)


@dataclass(frozen=True)
class Entry:
    """A plugin class, and the distribution or file that registered it."""

    plugin: type[Plugin]
    origin: str

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds that an aggregator can serve."""
        return tuple(filter(self.serves, KINDS))

    def serves(self, kind: str) -> bool:
        """Whether the plugin is an aggregator for this kind."""
        plugin = self.plugin
        return issubclass(plugin, Aggregator) and issubclass(KINDS[kind], plugin.values_type())


@dataclass(frozen=True)
class KindEntry:
    """A kind's class, and the distribution or file that registered it."""

    values_type: type[Values[Any]]
    origin: str


@dataclass(frozen=True)
class Registry:
    """The plugins and kinds that loaded, and a sentence on each module that did not."""

    entries: tuple[Entry, ...] = ()
    broken: tuple[str, ...] = ()
    kinds: Mapping[str, KindEntry] = field(default_factory=dict)

    def with_module(self, load: Callable[[], object], name: str, origin: str) -> "Registry":
        """Adds what one module registers. If it fails, that is noted, and none of it is added."""
        try:
            found = registered_by(load())
            kinds = self._kinds_with(found.kinds, origin)
        except (Exception, SystemExit) as error:
            fault = f'The plugin "{name}" of {origin} is broken: {explain(error)}'
            return replace(self, broken=(*self.broken, fault))
        known = {entry.plugin for entry in self.entries}
        new = [Entry(plugin, origin) for plugin in found.plugins if plugin not in known]
        return replace(self, entries=(*self.entries, *new), kinds=kinds)

    def with_files(self, paths: Iterable[Path]) -> "Registry":
        """Adds the plugins of local Python files. A file that was asked for must load.

        The files' kinds also join `KINDS`, for the rest of the process.
        """
        registry = self
        for path in dict.fromkeys(paths):
            if not path.is_file() or path.suffix != ".py":
                raise InputError(f"{path}: no such Python file of plugins.")
            earlier = registry
            registry = earlier.with_module(partial(_LOCAL.load, path), path.stem, str(path))
            if registry.broken != self.broken:
                raise InputError(registry.broken[-1])
            new = [entry for name, entry in registry.kinds.items() if name not in earlier.kinds]
            _LOCAL.publish(path, [entry.values_type for entry in new])
        return registry

    def _kinds_with(self, new: Iterable[type[Values[Any]]], origin: str) -> dict[str, KindEntry]:
        """Stored answers name their kind, so no plugin may give a name a second meaning."""
        kinds = dict(self.kinds)
        for values_type in new:
            first = kinds.setdefault(values_type.kind, KindEntry(values_type, origin))
            if first.values_type is not values_type:
                raise ValueError(
                    f'{first.origin} already has the kind "{values_type.kind}". '
                    f"Give {values_type.__name__} another name as its `kind`"
                )
        return kinds

    def named(self, name: str, *roles: type[Plugin]) -> list[Entry]:
        """Every plugin with this name, of these roles or else of any. There is at least one."""
        entries = [entry for entry in self.entries if issubclass(entry.plugin, roles or Plugin)]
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
        return sorted({entry.plugin.name for entry in self.entries if entry.serves(kind)})


@cache
def _built_in() -> Registry:
    """The host's own kinds, which are known without importing any plugin."""
    return Registry().with_module(lambda: built_in_kinds, "kinds", own_origin())


@cache
def own_origin() -> str:
    """The origin of the hub's own plugins and kinds."""
    return f"aggregation-hub {version('aggregation-hub')}"


@cache
def _entry_points() -> list[EntryPoint]:
    return sorted(entry_points(group=hooks.PROJECT), key=lambda point: point.value)


def only_own_plugins() -> bool:
    """Whether every installed plugin came with the hub."""
    return all(is_own(point.module) for point in _entry_points())


@cache
def own_module(name: str) -> Registry:
    """The plugins of the hub's own entry point with this name, or none if there is no such one."""
    for point in _entry_points():
        if point.name == name and is_own(point.module):
            return Registry().with_module(point.load, name, own_origin())
    return Registry()


@cache
def installed() -> Registry:
    """The plugins and kinds of every installed distribution."""
    registry = _built_in()
    for point in _entry_points():
        origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
        registry = registry.with_module(point.load, point.name, origin)
    return registry


class _Kinds(Mapping[str, type[Values[Any]]]):
    """Every kind by its name: the built-in, the installed, and those of the local files loaded.

    Looking up a built-in kind imports no plugin.
    """

    def __getitem__(self, name: str) -> type[Values[Any]]:
        if built_in := _built_in().kinds.get(name):
            return built_in.values_type
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        return repr(self._all())

    def _all(self) -> dict[str, type[Values[Any]]]:
        registry = _built_in() if _plugins_are_loading() else installed()
        kinds = {name: entry.values_type for name, entry in registry.kinds.items()}
        return kinds | _LOCAL.kinds


KINDS: Mapping[str, type[Values[Any]]] = _Kinds()
_LOCAL = LocalFiles()


def kind_named(name: str) -> type[Values[Any]]:
    """The class of values for a kind's name."""
    if name not in KINDS:
        broken = () if _plugins_are_loading() else installed().broken
        raise InputError(" ".join([f'unknown kind "{name}". {suggest(name, KINDS)}', *broken]))
    return KINDS[name]


def kind_recognising(plain: Any) -> str | None:
    """The first kind of answer on one item that recognises a label in JSON form."""
    # The kinds in the hub's own plugins are lists and objects, so nothing else need import them.
    is_bare = not isinstance(plain, list | dict)
    names = [*_built_in().kinds, *_LOCAL.kinds] if is_bare and only_own_plugins() else KINDS
    fitting = (name for name in names if not KINDS[name].on_pairs and KINDS[name].recognises(plain))
    return next(fitting, None)


@contextmanager
def lending(values_type: type[Values[Any]]) -> Iterator[None]:
    """Puts a kind in `KINDS` for a while, so that it can be checked before it is installed."""
    built_in = _built_in().kinds.get(values_type.kind)
    if built_in and built_in.values_type is not values_type:
        raise InputError(f'"{values_type.kind}" is a built-in kind. Choose another name.')
    before = _LOCAL.kinds
    _LOCAL.kinds = before | {values_type.kind: values_type}
    try:
        yield
    finally:
        _LOCAL.kinds = before


def _plugins_are_loading() -> bool:
    """Whether the caller is a plugin's package that is being imported, or one of its hooks.

    Loading the plugins at that moment would find the package half made, and count it as broken.
    """
    if installed.cache_info().currsize:
        return False
    packages = {point.module.partition(".")[0] for point in _entry_points()}
    for frame, _ in traceback.walk_stack(None):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        is_import = frame.f_code.co_name == "<module>" and package in packages
        if is_import or frame.f_code is installed.__wrapped__.__code__:
            return True
    return False


def _only(entries: list[Entry]) -> type[Plugin]:
    first, *others = entries
    if others:
        what = first.plugin.role if first.plugin.role == others[0].plugin.role else "name"
        raise InputError(
            f"both {first.origin} and {others[0].origin} register the {what} "
            f'"{first.plugin.name}". Uninstall or rename one of them.'
        )
    return first.plugin
