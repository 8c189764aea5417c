"""Aggregators for the kind `choice`, which also serve `similarity`."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.choice.ability_difficulty import AbilityDifficulty
from aggregation_hub_plugins.choice.auto import Auto
from aggregation_hub_plugins.choice.bwa import BWA
from aggregation_hub_plugins.choice.dawid_skene import DawidSkene
from aggregation_hub_plugins.choice.deepagg.aggregator import DeepAgg
from aggregation_hub_plugins.choice.deepagg_plus.aggregator import DeepAggPlus
from aggregation_hub_plugins.choice.dwmv import DWMV
from aggregation_hub_plugins.choice.ebcc import EBCC
from aggregation_hub_plugins.choice.majority import Majority


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [Auto, Majority, DWMV, DawidSkene, BWA, EBCC, DeepAggPlus, DeepAgg, AbilityDifficulty]
