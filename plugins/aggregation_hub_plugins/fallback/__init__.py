"""`majority` and `auto` for any kind that brings none of its own. They need only its similarity."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.fallback.auto import Auto
from aggregation_hub_plugins.fallback.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
