"""The kind `ranking`: an order of an item's names, with or without buckets."""

from typing import Any

from aggregation_hub import Aggregator, Values, hookimpl
from aggregation_hub_plugins.ranking.kind import Rankings
from aggregation_hub_plugins.ranking.methods import Auto, Majority


@hookimpl
def register_kinds() -> list[type[Values[Any]]]:
    return [Rankings]


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
