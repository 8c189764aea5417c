"""The network, written once for numpy and for torch.

One small MLP decides how much to believe each answer, and under which model of its worker. That
evidence is added up for each label of each item, and a second MLP turns it into probabilities.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from aggregation_hub_plugins.choice.deepagg_plus.features import (
    ANSWER_FEATURES,
    SLOT_FEATURES,
    Features,
)
from aggregation_hub_plugins.choice.deepagg_plus.workers import CROWD_FEATURES
from aggregation_hub_plugins.choice.model_file import ModelFormat
from aggregation_hub_plugins.choice.posterior import at_least

STEPS = 8


def _mlp_shapes(name: str, inputs: int, hidden: int, outputs: int) -> dict[str, tuple[int, ...]]:
    return {
        f"{name}.first": (hidden, inputs),
        f"{name}.first_bias": (hidden, _CONTEXT),
        f"{name}.second": (hidden, hidden),
        f"{name}.second_bias": (hidden, _CONTEXT),
        f"{name}.last": (outputs, hidden),
        f"{name}.last_bias": (outputs, _CONTEXT),
    }


_CONTEXT = 32
SHAPES = {
    "crowd.first": (_CONTEXT, CROWD_FEATURES),
    "crowd.bias": (_CONTEXT,),
    **_mlp_shapes("answer", ANSWER_FEATURES, 32, 5),
    **_mlp_shapes("slot", SLOT_FEATURES + 4, 24, 4),
}
FORMAT = ModelFormat("deepagg_plus", 1, SHAPES)


def forward(
    weights: Mapping[str, Any],
    features: Features,
    sum_by_item: Callable[[Any], Any],
    xp: ModuleType,
) -> Any:
    """The next log-posterior, as slots by items. `xp` is numpy or torch."""
    context = xp.tanh(weights["crowd.first"] @ features.crowd + weights["crowd.bias"])
    bias, on_accuracy, on_worker, on_crowd, remark = _mlp(
        weights, "answer", features.answers, context, xp
    )
    vote = bias + (0.3 + on_accuracy) * features.log_odds
    evidence = sum_by_item(
        features.chosen * vote
        + (0.3 + on_worker) * features.by_worker
        + on_crowd * features.by_crowd
    )
    draft = _log_softmax(evidence + features.log_prior + features.empty, xp)
    doubt, chance = xp.log(1 - draft), xp.exp(draft)
    remarks = _asinh(sum_by_item(features.chosen * remark), xp)
    summary = xp.stack(
        [doubt - 1, 2 * chance - 1, 0 * chance + 2 * xp.amax(chance, axis=0) - 1, remarks]
    )
    inputs = xp.concatenate([features.slots, summary]).reshape(SLOT_FEATURES + 4, -1)
    sharpness, shift, on_prior, on_opinion = _mlp(weights, "slot", inputs, context, xp).reshape(
        4, *draft.shape
    )
    scores = (1 + xp.tanh(sharpness)) / 2 * draft + 2 * shift + on_prior * features.log_prior
    return _log_softmax(scores + on_opinion * features.log_opinion + features.empty, xp)


def _mlp(weights: Mapping[str, Any], name: str, values: Any, context: Any, xp: ModuleType) -> Any:
    """Three layers over the columns of `values`, with biases that depend on the crowd."""
    for layer in ("first", "second", "last"):
        values = weights[f"{name}.{layer}"] @ values
        values += (weights[f"{name}.{layer}_bias"] @ context)[:, None]
        if layer != "last":
            values = at_least(0, values) if xp is np else xp.relu(values)
    return values


def _asinh(values: Any, xp: ModuleType) -> Any:
    if xp is not np:
        return xp.asinh(values)
    # numpy's own is not vectorised on most processors.
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _log_softmax(scores: Any, xp: ModuleType) -> Any:
    shifted = (scores - xp.amax(scores, axis=0)).clip(-60, np.inf)
    return shifted - xp.log(xp.exp(shifted).sum(axis=0))
