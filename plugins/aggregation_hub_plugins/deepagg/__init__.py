"""DeepAgg, and the model of ability and difficulty that its paper compares it with."""

from typing import Any

from aggregation_hub import Aggregator, hookimpl
from aggregation_hub_plugins.choice.ability_difficulty import AbilityDifficulty
from aggregation_hub_plugins.deepagg.aggregator import DeepAgg


@hookimpl
def register_aggregators() -> list[type[Aggregator[Any]]]:
    return [DeepAgg, AbilityDifficulty]
