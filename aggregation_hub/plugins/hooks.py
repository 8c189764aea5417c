"""The six hooks through which a module registers its classes."""

from typing import Any

import pluggy

from aggregation_hub.model import Values
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Source

PROJECT = "aggregation_hub"
"""The name of both the pluggy project and the entry-point group."""

ROLES = ("aggregator", "filter", "grouper", "source", "sink")
"""The values of `Plugin.role`. Each has its hook, and the sixth hook is for kinds."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_aggregators() -> list[type[Aggregator[Any]]]:  # type: ignore[empty-body]
    """Methods that turn answers into a consensus."""


@hookspec
def register_filters() -> list[type[Filter]]:  # type: ignore[empty-body]
    """Steps that drop answers."""


@hookspec
def register_groupers() -> list[type[Grouper]]:  # type: ignore[empty-body]
    """Methods that turn answers on pairs into groups."""


@hookspec
def register_sources() -> list[type[Source]]:  # type: ignore[empty-body]
    """Places to read answers from."""


@hookspec
def register_sinks() -> list[type[Plugin]]:  # type: ignore[empty-body]
    """Places to write results to, each a subclass of `Sink`."""


@hookspec
def register_kinds() -> list[type[Values[Any]]]:  # type: ignore[empty-body]
    """Kinds of answer, each a subclass of `Values`."""
