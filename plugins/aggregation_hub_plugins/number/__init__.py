"""Aggregators for the kinds `number` and `rating`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.number.auto import Auto
from aggregation_hub_plugins.number.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
