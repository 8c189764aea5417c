"""Filters, which drop answers of any kind before they are aggregated."""

from aggregation_hub import Filter, hookimpl
from aggregation_hub_plugins.filters.answers import MinAnswers, MinSeconds
from aggregation_hub_plugins.filters.workers import DropWorkers, MinReliability


@hookimpl
def register_filters() -> list[type[Filter]]:
    return [DropWorkers, MinSeconds, MinAnswers, MinReliability]
