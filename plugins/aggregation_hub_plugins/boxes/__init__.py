"""Aggregators for the kind `boxes`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.boxes.auto import Auto
from aggregation_hub_plugins.boxes.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
