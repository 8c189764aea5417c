"""Aggregators for every kind of `Regions`: they match workers' regions, weigh them and fuse them.

Spans, multi-labels and taxonomies have aggregators of their own, which reuse the models here of
which proposed things are real (`detection`) and which of several rivals is right (`rivals`).
"""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.regions.auto import Auto
from aggregation_hub_plugins.regions.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
