"""Aggregators for the kind `text`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.text.auto import Auto
from aggregation_hub_plugins.text.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
