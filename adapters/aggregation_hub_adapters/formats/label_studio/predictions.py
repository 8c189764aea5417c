"""From a consensus to Label Studio's results, as bulk import accepts and the editor shows them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd

from aggregation_hub import InputError, RunResult, quoted
from aggregation_hub_adapters.formats.label_studio.codec import (
    DECIMALS,
    BadResultError,
    Config,
    Control,
    Target,
)
from aggregation_hub_adapters.formats.label_studio.task_data import field_of


class Prediction(TypedDict):
    """The part of a prediction that depends on the consensus."""

    result: list[dict[str, Any]]
    score: float | None
    """None if the task's annotations hold something that was not aggregated."""


def to_predictions(run: RunResult, config: Config) -> dict[str, Prediction]:
    """Each item's consensus on the config's controls, scored by its least confident question.

    The same consensus always gives the same results, ids included.
    """
    results: dict[str, list[dict[str, Any]]] = defaultdict(list)
    scores: dict[str, float] = {}
    for name, control in config.controls.items():
        if name not in run.questions:
            continue
        shown = _shown(run.dataset.items, control)
        for item, plain, confidence in final_labels(run, name):
            target = Target(config, shown.get(item))
            try:
                results[item] += control.codec.write(control, plain, target)
            except BadResultError as error:
                raise InputError(
                    f"the control {quoted(name)} cannot show the label of item {quoted(item)}, "
                    f"which has {error}. Correct the decision or the gold that it comes from."
                ) from None
            scores[item] = min(scores.get(item, 1.0), round(confidence, DECIMALS))
    read = run.dataset.details
    incomplete = read.incomplete if isinstance(read, Config) else frozenset()
    # With nothing to show and no score to give, a prediction would only say "nothing here".
    return {
        item: {"result": results[item], "score": None if item in incomplete else score}
        for item, score in scores.items()
        if results[item] or item not in incomplete
    }


def final_labels(run: RunResult, name: str) -> Iterator[tuple[str, Any, float]]:
    """Each item of a question, with its label in JSON form and its confidence."""
    question = run.questions[name]
    items, values = question.annotations.item_ids, question.consensus.values
    confidences = question.consensus.confidence.tolist()
    yield from zip(items, map(values.to_json, values), confidences, strict=True)
    if len(question.statuses) > len(items):
        # Only the table has the items that a reviewer decided before anyone else had answered.
        rows = run.consensus[run.consensus["question"] == name].iloc[len(items) :]
        for item, label in zip(rows["item"], rows["label"].tolist(), strict=True):
            text = label if isinstance(label, str) else json.dumps(label)
            yield item, values.to_json(values.parse(text)), 1.0


def _shown(items: pd.DataFrame, control: Control) -> dict[Any, Any]:
    """Each item's data in the first field that the control is about, where that is known."""
    for path in control.fields[:1]:
        if path in items:
            return items[path].to_dict()
        if (name := field_of(path)) in items:
            return {item: control.shown({name: held}) for item, held in items[name].items()}
    return {}
