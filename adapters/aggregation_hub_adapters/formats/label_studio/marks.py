"""How the hub knows its own writes again, on a server or in an export."""

from collections.abc import Mapping
from typing import Any

MODEL_VERSION = "aggregation-hub"
BOT_EMAIL = "aggregation-hub@bot.invalid"
BOT_ID_PREFIX = "a66e6a7e-0001-"
"""Starts the `unique_id` of the bot's annotations. The second group is the format's version."""
DATA_PREFIXES = ("hub_consensus_", "hub_confidence_")
"""Start the names of the data fields that the hub adds to tasks."""
RESULT_ID_PREFIX = "hub1-"
"""Starts the id of every result that the hub writes. The digit is the format's version."""


def bot_annotation_id(task: int) -> str:
    """The `unique_id` of the bot's annotation on a task. A server refuses a second one."""
    return f"{BOT_ID_PREFIX}8000-8000-{task:012x}"


def is_own_prediction(prediction: Mapping[str, Any]) -> bool:
    """Whether a prediction is a consensus that the hub wrote."""
    return prediction.get("model_version") == MODEL_VERSION or has_own_results(prediction)


def has_own_results(holder: Mapping[str, Any]) -> bool:
    """Whether an annotation or a prediction has results, and the hub wrote every one."""
    results = holder.get("result") or ()
    # A relation has no id of its own.
    ids = [str(result.get("id")) for result in results if result.get("type") != "relation"]
    return bool(ids) and all(result_id.startswith(RESULT_ID_PREFIX) for result_id in ids)
