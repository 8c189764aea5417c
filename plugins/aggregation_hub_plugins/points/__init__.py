"""The kind `points`: key points on an image, either named landmarks or many of one label."""

from typing import Any

from aggregation_hub import Aggregator, Values, hookimpl
from aggregation_hub_plugins.points.kind import Points
from aggregation_hub_plugins.points.methods import Auto, Majority


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Points]


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
