"""The checks that every plugin should pass, built-in or not."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeGuard

from aggregation_hub.errors import suggest
from aggregation_hub.kinds import Similarities
from aggregation_hub.model import Values
from aggregation_hub.plugins.registration import verified_kind
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Source
from aggregation_hub.registry import KINDS, lending
from aggregation_hub.result.sink import Sink
from aggregation_hub.testing.conformance.adapters import SinkChecks, SourceChecks
from aggregation_hub.testing.conformance.cases import easy_crowds
from aggregation_hub.testing.conformance.kinds import KindChecks
from aggregation_hub.testing.conformance.steps import AggregatorChecks, FilterChecks, GrouperChecks
from aggregation_hub.testing.crowds import Crowd

CHECKS = (
    "dry_run",
    "inputs_unchanged",
    "valid_output",
    "determinism",
    "row_order",
    "worker_names",
    "blocks",
    "edge_cases",
    "planted_truth",
    "honest_workers",
)
"""Each role's class of checks has a method for those that apply to it."""
KIND_CHECKS = ("round_trip", "ordering", "similarity", "wording", "bad_cells")
"""The checks that only a kind has."""
_ALL_CHECKS = (*KIND_CHECKS, *CHECKS)


def check_plugin(
    plugin: Plugin | type[Values[Any]],
    *,
    crowd: Crowd | None = None,
    source: Source | None = None,
    skip: Collection[str] = (),
) -> None:
    """Runs every check that applies to a plugin, on every kind that it serves.

    A sink really writes, so give it a scratch destination.

    Args:
        plugin: An aggregator, filter, grouper, source or sink, with its options set. Or the
            class of a kind, which need not be installed.
        crowd: Answers to use in place of a simulated crowd of each kind.
        source: For a sink that only works with a certain source, that source.
        skip: The names of checks that the plugin fails by design.

    Raises:
        AssertionError: With a line for each check that failed.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line, and not this function.
    for name in skip:
        if name not in _ALL_CHECKS:
            raise ValueError(f'there is no check "{name}". {suggest(name, _ALL_CHECKS)}')
    if crowd:  # A plugin that needs answers of its own may not cope with the simulated ones.
        skip = [*skip, "honest_workers"]
    failures: dict[str, tuple[str, Exception]] = {}
    with TemporaryDirectory() as scratch, _own_kind_known(plugin):
        for subject, checks in _suites(plugin, crowd, source, Path(scratch)):
            for name in _ALL_CHECKS:
                if hasattr(checks, name) and name not in skip and name not in failures:
                    try:
                        getattr(checks, name)()
                    except Exception as error:
                        failures[name] = subject, error
    if failures:
        lines = [f"  {name}, on {subject}: {error}" for name, (subject, error) in failures.items()]
        _, first = next(iter(failures.values()))
        raise AssertionError("\n".join([f"The {_title(plugin)} fails:", *lines])) from first


def _title(plugin: Plugin | type[Values[Any]]) -> str:
    if isinstance(plugin, Plugin):
        return f'{plugin.role} "{plugin.name}"'
    return f'kind "{plugin.kind}"'


def _is_kind(plugin: object) -> TypeGuard[type[Values[Any]]]:
    return isinstance(plugin, type) and issubclass(plugin, Values)


def _own_kind_known(plugin: object) -> AbstractContextManager[None]:
    """Lends `KINDS` the kind that is being checked, or the one that an aggregator is for."""
    if _is_kind(plugin):
        return lending(verified_kind(plugin))
    if isinstance(plugin, Aggregator):
        served = plugin.values_type()
        if "kind" in vars(served):  # A base such as `Values` has no name, and stands for many.
            return lending(served)
    return nullcontext()


def _suites(
    plugin: object, crowd: Crowd | None, source: Source | None, scratch: Path
) -> Iterator[tuple[str, Any]]:
    def crowds(kinds: Collection[str]) -> list[Crowd]:
        return [crowd] if crowd else easy_crowds(kinds)

    if _is_kind(plugin):
        yield "its labels", KindChecks(plugin, *crowds([plugin.kind]))
    elif isinstance(plugin, Aggregator):
        served = [kind for kind in KINDS if issubclass(KINDS[kind], plugin.values_type())]
        yield from ((each.kind, AggregatorChecks(plugin, each)) for each in crowds(served))
    elif isinstance(plugin, Filter):
        yield from ((each.kind, FilterChecks(plugin, each)) for each in crowds(KINDS))
    elif isinstance(plugin, Grouper):
        yield from (
            (each.kind, GrouperChecks(plugin, each)) for each in crowds([Similarities.kind])
        )
    elif isinstance(plugin, Source):
        yield "its input", SourceChecks(plugin, scratch)
    elif isinstance(plugin, Sink):
        yield "a result", SinkChecks(plugin, scratch, source or crowds(KINDS))
    else:
        raise TypeError(f"check_plugin takes an instance, such as MyPlugin(), and not {plugin!r}")
