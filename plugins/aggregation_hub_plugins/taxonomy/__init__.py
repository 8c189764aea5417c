"""Aggregators for the kind `taxonomy`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.taxonomy.auto import Auto
from aggregation_hub_plugins.taxonomy.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
