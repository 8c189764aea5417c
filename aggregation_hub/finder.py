"""Looks up the plugins of one run, and imports as few of the hub's own as it can.

Importing them all would take longer than a small run itself. Each of the hub's entry points is
named after the source, the sink or the kind that its module serves, so a look-up tries that module
first, and turns to the whole registry only if it finds nothing there.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from aggregation_hub.errors import InputError
from aggregation_hub.model import Values
from aggregation_hub.plugins.roles import Aggregator, Plugin
from aggregation_hub.registry import Entry, P, Registry, installed, only_own_plugins, own_module

Found = TypeVar("Found")

_USUAL_STEPS = ("choice", "filters", "grouping")
"""The entry points that have most of the steps that a chain names."""


@dataclass(frozen=True)
class Finder:
    """The look-ups of a `Registry`, for a run."""

    loaded: Registry | None = None
    """Every plugin, if all had to be imported."""

    @classmethod
    def with_files(cls, paths: Sequence[Path]) -> Self:
        """Other people's plugins may take any name, so beside them every plugin is imported."""
        if paths or not only_own_plugins():
            return cls(installed().with_files(paths))
        return cls()

    @property
    def whole(self) -> Registry:
        """Every plugin, imported now if need be."""
        return self.loaded or installed()

    @property
    def imported(self) -> Registry:
        """The plugins that are imported whatever the run needs, which include all but the hub's."""
        return self.loaded or Registry()

    def named(self, name: str, *roles: type[Plugin]) -> list[Entry]:
        """Some plugins with this name. Of aggregators, that may be only the one for choices."""
        return self._first((name, *_USUAL_STEPS), lambda each: each.named(name, *roles))

    def role_of(self, name: str, *roles: type[Plugin]) -> type[Plugin]:
        return self._first(_USUAL_STEPS, lambda each: each.role_of(name, *roles))

    def find(self, name: str, role: type[P]) -> type[P]:
        return self._first((name, *_USUAL_STEPS), lambda each: each.find(name, role))

    def aggregator(self, name: str, values_type: type[Values[Any]]) -> type[Aggregator[Any]]:
        kinds = (getattr(base, "kind", "") for base in values_type.__mro__)
        return self._first(kinds, lambda each: each.aggregator(name, values_type))

    def _first(self, entry_points: Iterable[str], look_up: Callable[[Registry], Found]) -> Found:
        for name in () if self.loaded else entry_points:
            with suppress(InputError):
                return look_up(own_module(name))
        return look_up(self.whole)
