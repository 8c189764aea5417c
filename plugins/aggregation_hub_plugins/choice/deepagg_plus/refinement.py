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


class State(NamedTuple):
    layout: Layout
    posterior: FloatArray


def refine(
    layouts: Blocks[Layout], census: Census, network: Network, dtype: Any
) -> tuple[Blocks[State], WorkerModel]:
    """The final posteriors and worker model, after `STEPS` rounds of refitting each in turn."""
    states = layouts.map(lambda layout: State(layout, layout.shares))
    for step in range(STEPS):
        model = build_model(states.sum(sum_state), census, layouts.shape, step, dtype)
        states = states.map(_step, model, network)
    return states, model


def in_numpy(weights: Mapping[str, FloatArray], layout: Layout, features: Features) -> FloatArray:
    """The `Network` with these weights."""
    starts = layout.block.offsets[:-1]
    log_posterior = forward(
        weights, features, lambda table: np.add.reduceat(table, starts, axis=1), np
    )
    return np.asarray(np.exp(log_posterior))


def sum_state(state: State) -> Sums:
    """One block's sums, with its known labels fixed."""
    return sum_block(state.layout, state.layout.slots.with_gold(state.posterior))


def _step(state: State, model: WorkerModel, network: Network) -> State:
    layout = state.layout
    features = describe(layout, layout.slots.with_gold(state.posterior), model)
    return State(layout, network(layout, features))
