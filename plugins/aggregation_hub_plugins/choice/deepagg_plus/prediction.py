"""From a network's weights to a consensus."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    Blocks,
    Choices,
    Consensus,
    Context,
    FloatArray,
)
from aggregation_hub_plugins.choice.deepagg_plus.layout import lay_out
from aggregation_hub_plugins.choice.deepagg_plus.refinement import State, in_numpy, refine
from aggregation_hub_plugins.choice.deepagg_plus.workers import WorkerModel
from aggregation_hub_plugins.choice.majority import Majority
from aggregation_hub_plugins.choice.posterior import working_precision

SHIPPED = Path(__file__).with_name("weights.safetensors")

_UNVOTED_CEILING = 0.99
"""A label that nobody gave gets at most this share of the best voted label's probability."""
TIE_TOLERANCE_32_BITS = 1e-5
"""About a hundred times the rounding error of 32 bits, which builds up over the steps."""


def predict(
    weights: Mapping[str, FloatArray], blocks: Blocks[Annotations[Choices]]
) -> Blocks[Consensus[Choices]]:
    """The consensus under a network with these weights."""
    if len(blocks.shape.labels) < 2:
        return Majority().aggregate_blocks(blocks, Context())
    return decide(*infer(weights, blocks, consult=False))


def infer(
    weights: Mapping[str, FloatArray],
    blocks: Blocks[Annotations[Choices]],
    *,
    consult: bool,
    seat_ties: bool = False,
    stop_early: bool = False,
) -> tuple[Blocks[State], WorkerModel]:
    """The posteriors and the worker model of a network that may `consult` EBCC."""
    dtype = working_precision(blocks.shape)
    network = partial(in_numpy, {name: array.astype(dtype) for name, array in weights.items()})
    layouts, census = lay_out(
        blocks, dtype, consult=consult, seat_ties=seat_ties, stop_early=stop_early
    )
    return refine(layouts, census, network, dtype, stop_early)


def decide(states: Blocks[State], model: WorkerModel) -> Blocks[Consensus[Choices]]:
    """Each item's likeliest label of those that it was given, and each worker's accuracy."""
    return states.map(_decide, (model.right + model.accuracy) / (model.answers + 1))


def _decide(state: State, weights: FloatArray) -> Consensus[Choices]:
    layout, posterior = state
    tolerance = TIE_TOLERANCE if posterior.dtype == np.float64 else TIE_TOLERANCE_32_BITS
    # A label that nobody gave may come close to winning, which marks the item for review, but a
    # consensus that overrules every worker could not be explained to them.
    named = layout.slots.labels < layout.slots.label_count
    voted = named & (layout.shares > 0)
    ceiling = _UNVOTED_CEILING * np.where(voted, posterior, 0).max(axis=0)
    posterior = np.where(named & ~voted, np.minimum(posterior, ceiling), posterior).astype(float)
    return layout.slots.decide(posterior / posterior.sum(axis=0), weights, tolerance)
