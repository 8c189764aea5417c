"""Groupers, which turn answers on pairs into groups of things that are alike."""

from aggregation_hub import Grouper, hookimpl
from aggregation_hub_plugins.grouping.correlation import Correlation
from aggregation_hub_plugins.grouping.hierarchical import Hierarchical


@hookimpl
def register_groupers() -> list[type[Grouper]]:
    return [Correlation, Hierarchical]
