"""The kind `masks`: labelled areas of an image, as polygons, ellipses or pixels."""

from typing import Any

from aggregation_hub import Aggregator, Values, hookimpl
from aggregation_hub_plugins.masks.kind import Masks
from aggregation_hub_plugins.masks.methods import Auto, Majority


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Masks]


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
