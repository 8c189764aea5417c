"""The loop from the majority to the final posterior, which training and use share."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import Blocks, FloatArray
from aggregation_hub_plugins.choice.deepagg_plus.features import Features, describe
from aggregation_hub_plugins.choice.deepagg_plus.layout import Census, Layout
from aggregation_hub_plugins.choice.deepagg_plus.network import STEPS, forward
from aggregation_hub_plugins.choice.deepagg_plus.sums import Sums, sum_block
from aggregation_hub_plugins.choice.deepagg_plus.workers import WorkerModel, build_model

Network = Callable[[Layout, Features], FloatArray]
"""From a block's features to its next posterior."""

_SETTLED = 0.01
"""A round that moves less than this share of the answers between cells changes few labels."""


class State(NamedTuple):
    layout: Layout
    posterior: FloatArray


def refine(
    layouts: Blocks[Layout], census: Census, network: Network, dtype: Any, stop_early: bool = False
) -> tuple[Blocks[State], WorkerModel]:
    """The final posteriors and worker model, after `STEPS` rounds of refitting each in turn.

    With `stop_early`, the last round comes as soon as the workers' matrices have settled.
    """
    states = layouts.map(lambda layout: State(layout, layout.shares))
    sums = states.sum(sum_state)
    for step in range(STEPS - 1):
        states = states.map(_step, build_model(sums, census, layouts.shape, step, dtype), network)
        previous, sums = sums, states.sum(sum_state)
        if stop_early and step > 0 and _has_settled(previous, sums):
            break
    model = build_model(sums, census, layouts.shape, STEPS - 1, dtype)
    return states.map(_step, model, network), model


def _has_settled(previous: Sums, sums: Sums) -> bool:
    """Never true without matrices, since both sides are then 0."""
    moved = np.abs(sums.confusion - previous.confusion).sum() / 2
    return bool(moved < _SETTLED * sums.confusion.sum())


def in_numpy(weights: Mapping[str, FloatArray], layout: Layout, features: Features) -> FloatArray:
    """The `Network` with these weights."""
    log_posterior = forward(weights, features, layout.sum_by_item, np)
    return np.asarray(np.exp(log_posterior))


def sum_state(state: State) -> Sums:
    """One block's sums, with its known labels fixed."""
    return sum_block(state.layout, state.layout.slots.with_gold(state.posterior))


def _step(state: State, model: WorkerModel, network: Network) -> State:
    layout = state.layout
    features = describe(layout, layout.slots.with_gold(state.posterior), model)
    return State(layout, network(layout, features))
