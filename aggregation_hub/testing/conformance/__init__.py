"""The checks that every plugin should pass, built-in or not."""

from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aggregation_hub.errors import suggest
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin, Source
from aggregation_hub.registry import KINDS
from aggregation_hub.result.sink import Sink
from aggregation_hub.testing.conformance.adapters import SinkChecks, SourceChecks
from aggregation_hub.testing.conformance.cases import easy_crowd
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
)
"""Each role's class of checks has a method for those that apply to it."""


def check_plugin(
    plugin: Plugin,
    *,
    crowd: Crowd | None = None,
    source: Source | None = None,
    skip: Collection[str] = (),
) -> None:
    """Runs every check that applies to a plugin, on every kind that it serves.

    A sink really writes, so give it a scratch destination.

    Args:
        plugin: An aggregator, filter, grouper, source or sink, with its options set.
        crowd: Answers to use in place of a simulated crowd of each kind.
        source: For a sink that only works with a certain source, that source.
        skip: The names of checks that the plugin fails by design.

    Raises:
        AssertionError: With a line for each check that failed.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line, and not this function.
    for name in skip:
        if name not in CHECKS:
            raise ValueError(f'there is no check "{name}". {suggest(name, CHECKS)}')
    failures: dict[str, tuple[str, Exception]] = {}
    with TemporaryDirectory() as scratch:
        for subject, checks in _suites(plugin, crowd, source, Path(scratch)):
            for name in CHECKS:
                if hasattr(checks, name) and name not in skip and name not in failures:
                    try:
                        getattr(checks, name)()
                    except Exception as error:
                        failures[name] = subject, error
    if failures:
        lines = [f"  {name}, on {subject}: {error}" for name, (subject, error) in failures.items()]
        _, first = next(iter(failures.values()))
        raise AssertionError(
            "\n".join([f'The {plugin.role} "{plugin.name}" fails:', *lines])
        ) from first


def _suites(
    plugin: Plugin, crowd: Crowd | None, source: Source | None, scratch: Path
) -> Iterator[tuple[str, Any]]:
    def crowds(kinds: Collection[str]) -> list[Crowd]:
        return [crowd] if crowd else [easy_crowd(kind) for kind in kinds]

    if isinstance(plugin, Aggregator):
        served = [kind for kind in KINDS if issubclass(KINDS[kind], plugin.values_type())]
        yield from ((each.kind, AggregatorChecks(plugin, each)) for each in crowds(served))
    elif isinstance(plugin, Filter):
        yield from ((each.kind, FilterChecks(plugin, each)) for each in crowds(KINDS))
    elif isinstance(plugin, Grouper):
        yield from ((each.kind, GrouperChecks(plugin, each)) for each in crowds(["similarity"]))
    elif isinstance(plugin, Source):
        yield "its input", SourceChecks(plugin, scratch)
    elif isinstance(plugin, Sink):
        yield "a result", SinkChecks(plugin, scratch, source or crowds(KINDS))
    else:
        raise TypeError(f"check_plugin takes an instance, such as MyPlugin(), and not {plugin!r}")
