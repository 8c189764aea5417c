"""From a consensus to Label Studio's results, as bulk import accepts and the editor shows them."""

from collections import defaultdict
from typing import Any, TypedDict

import pandas as pd

from aggregation_hub import RunResult
from aggregation_hub_adapters.formats.label_studio.codec import DECIMALS, Config, Control, Target


class Prediction(TypedDict):
    """The part of a prediction that depends on the consensus."""

    result: list[dict[str, Any]]
    score: float


def to_predictions(run: RunResult, config: Config) -> dict[str, Prediction]:
    """Each item's consensus on the config's controls, scored by its least confident question.

    The same consensus always gives the same results, ids included.
    """
    results: dict[str, list[dict[str, Any]]] = defaultdict(list)
    scores: dict[str, float] = {}
    for name, control in config.controls.items():
        if name not in run.questions:
            continue
        consensus, items = run.questions[name].consensus, run.questions[name].annotations.item_ids
        shown = _shown(run.dataset.items, control)
        for item, label, confidence in zip(
            items, consensus.values, consensus.confidence.tolist(), strict=True
        ):
            plain = consensus.values.to_json(label)
            results[item] += control.codec.write(control, plain, Target(config, shown.get(item)))
            scores[item] = min(scores.get(item, 1.0), round(confidence, DECIMALS))
    return {item: {"result": results[item], "score": score} for item, score in scores.items()}


def _shown(items: pd.DataFrame, control: Control) -> dict[Any, Any]:
    """Each item's data in the first field that the control is about, where that is known."""
    is_known = control.fields and control.fields[0] in items
    return items[control.fields[0]].to_dict() if is_known else {}
