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
    return prediction.get("model_version") == MODEL_VERSION or _has_own_results(prediction)


def is_own_annotation(annotation: Mapping[str, Any], annotator: str) -> bool:
    """Whether an annotation is the bot's, or a copy of a consensus that nobody spent time on."""
    return (
        annotator == BOT_EMAIL
        or str(annotation.get("unique_id")).startswith(BOT_ID_PREFIX)
        or (not annotation.get("lead_time") and _has_own_results(annotation))
    )


def _has_own_results(holder: Mapping[str, Any]) -> bool:
    ids = [str(result.get("id")) for result in holder.get("result") or ()]
    return bool(ids) and all(result_id.startswith(RESULT_ID_PREFIX) for result_id in ids)
