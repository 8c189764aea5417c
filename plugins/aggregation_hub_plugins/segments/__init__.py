"""The kind `segments`: labelled stretches of a recording, a video or a time series."""

from typing import Any

from aggregation_hub import Aggregator, Values, hookimpl
from aggregation_hub_plugins.segments.kind import Segments
from aggregation_hub_plugins.segments.methods import Auto, Majority


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Segments]


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
