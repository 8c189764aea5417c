"""The network, written once for numpy and for torch.

One small MLP decides how much to believe each answer, and under which model of its worker. That
evidence is added up for each label of each item, and a second MLP turns it into probabilities.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from aggregation_hub import FloatArray
from aggregation_hub_plugins.choice.deepagg_plus.features import (
    ANSWER_FEATURES,
    SLOT_FEATURES,
    Features,
)
from aggregation_hub_plugins.choice.deepagg_plus.summaries import CROWD_FEATURES
from aggregation_hub_plugins.choice.model_file import ModelFormat
from aggregation_hub_plugins.choice.posterior import MIN_LOG_RATIO, at_least

STEPS = 8
"""How often the network is applied. It is trained for this number, and sees which step it is at."""

_CONTEXT = 32
"""The length of the vector that describes the crowd to both MLPs."""
_DRAFT_FEATURES = 4
_MANY_COLUMNS = 8192
_COLUMNS_IN_CACHE = 1024
"""The hidden layers of this many columns stay in the processor's cache."""
_BASE_TRUST = 0.3
"""The weight of each worker model where the MLP gives 0, so that training starts from a vote."""


def _mlp_shapes(name: str, inputs: int, hidden: int, outputs: int) -> dict[str, tuple[int, ...]]:
    return {
        f"{name}.first": (hidden, inputs),
        f"{name}.first_bias": (hidden, _CONTEXT),
        f"{name}.second": (hidden, hidden),
        f"{name}.second_bias": (hidden, _CONTEXT),
        f"{name}.last": (outputs, hidden),
        f"{name}.last_bias": (outputs, _CONTEXT),
    }


SHAPES = {
    "crowd.first": (_CONTEXT, CROWD_FEATURES),
    "crowd.bias": (_CONTEXT,),
    **_mlp_shapes("answer", ANSWER_FEATURES, 32, 5),
    **_mlp_shapes("slot", SLOT_FEATURES + _DRAFT_FEATURES, 24, 4),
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
    draft, remarks = _weigh_answers(weights, features, context, sum_by_item, xp)
    return _calibrate(weights, features, context, draft, remarks, xp)


def _weigh_answers(
    weights: Mapping[str, Any],
    features: Features,
    context: Any,
    sum_by_item: Callable[[Any], Any],
    xp: ModuleType,
) -> tuple[Any, Any]:
    """A draft log-posterior, and a learned message from the answers, both as slots by items."""
    outputs = _mlp(weights, "answer", features.answers, context, xp)
    bias, on_accuracy, on_worker, on_crowd, remark = outputs
    vote = bias + (_BASE_TRUST + on_accuracy) * features.log_odds
    by_answer = features.chosen * vote
    by_answer += (_BASE_TRUST + on_worker) * features.by_worker
    by_answer += on_crowd * features.by_crowd
    evidence = sum_by_item(by_answer)
    draft = _log_softmax(evidence + features.log_prior + features.empty, xp)
    return draft, _asinh(sum_by_item(features.chosen * remark), xp)


def _calibrate(
    weights: Mapping[str, Any],
    features: Features,
    context: Any,
    draft: Any,
    remarks: Any,
    xp: ModuleType,
) -> Any:
    """The log-posterior: the draft tempered, shifted, and mixed with the prior and the opinion."""
    doubt, chance = xp.log(1 - draft), xp.exp(draft)
    leading = xp.zeros_like(chance) + 2 * xp.amax(chance, axis=0) - 1
    of_draft = xp.stack([doubt - 1, 2 * chance - 1, leading, remarks])
    inputs = xp.concatenate([features.slots, of_draft]).reshape(SLOT_FEATURES + _DRAFT_FEATURES, -1)
    outputs = _mlp(weights, "slot", inputs, context, xp).reshape(-1, *draft.shape)
    sharpness, shift, on_prior, on_opinion = outputs
    scores = (1 + xp.tanh(sharpness)) / 2 * draft + 2 * shift + on_prior * features.log_prior
    return _log_softmax(scores + on_opinion * features.log_opinion + features.empty, xp)


def _mlp(weights: Mapping[str, Any], name: str, values: Any, context: Any, xp: ModuleType) -> Any:
    """Three layers over the columns of `values`, with biases that depend on the crowd."""
    layers = [
        (weights[f"{name}.{layer}"], (weights[f"{name}.{layer}_bias"] @ context)[:, None])
        for layer in ("first", "second", "last")
    ]
    if xp is np and values.shape[1] > _MANY_COLUMNS:
        return _mlp_in_cache(layers, values)
    for depth, (matrix, bias) in enumerate(layers):
        if depth:
            values = at_least(0, values) if xp is np else xp.relu(values)
        values = matrix @ values + bias
    return values


def _mlp_in_cache(layers: list[tuple[FloatArray, FloatArray]], values: FloatArray) -> FloatArray:
    """The same as `_mlp`, a few columns at a time, in little over half the time.

    As max(x + b, 0) is max(x, -b) + b, each bias can be passed on to the next layer's, which saves
    a pass over the hidden layers.
    """
    (first, first_bias), (second, second_bias), (last, last_bias) = layers
    second_bias = second_bias + second @ first_bias
    first_floor, second_floor = (
        np.repeat(-bias, _COLUMNS_IN_CACHE, axis=1) for bias in (first_bias, second_bias)
    )
    outputs = np.empty((len(last), values.shape[1]), values.dtype)
    for start in range(0, values.shape[1], _COLUMNS_IN_CACHE):
        columns = np.s_[:, start : start + _COLUMNS_IN_CACHE]
        hidden = first @ values[columns]
        width = hidden.shape[1]
        hidden = second @ np.maximum(hidden, first_floor[:, :width], out=hidden)
        np.matmul(last, np.maximum(hidden, second_floor[:, :width], out=hidden), outputs[columns])
    outputs += last_bias + last @ second_bias
    return outputs


def _asinh(values: Any, xp: ModuleType) -> Any:
    if xp is not np:
        return xp.asinh(values)
    # numpy's own is not vectorised on most processors, where it takes over three times as long.
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _log_softmax(scores: Any, xp: ModuleType) -> Any:
    shifted = (scores - xp.amax(scores, axis=0)).clip(MIN_LOG_RATIO, np.inf)
    return shifted - xp.log(xp.exp(shifted).sum(axis=0))
