"""Aggregators for the kind `multilabel`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.multilabel.auto import Auto
from aggregation_hub_plugins.multilabel.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority]
