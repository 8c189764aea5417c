"""Trains the shipped weights. Run it with `python -m`, and name the file to write."""

import sys
from pathlib import Path

import numpy as np
import torch

from aggregation_hub import FloatArray, Gold
from aggregation_hub_plugins.choice.deepagg_plus.learning import Lesson, learn
from aggregation_hub_plugins.choice.deepagg_plus.network import FORMAT, SHAPES
from aggregation_hub_plugins.choice.deepagg_plus.simulator import simulate

SEED = 0
UPDATES = 6_500

_LEARNING_RATE = 8e-3
_LAST_LAYER_SCALE = 0.05
"""The last layers start near 0, so that the untrained network is a plain weighted vote."""

# In use, the network may lack the second opinion or the confusion matrices, so some lessons do too.
_SHARE_WITH_OPINION = 0.8
_SHARE_WITHOUT_MATRICES = 0.05
_MAX_CELLS = 200_000


def pretrain(updates: int = UPDATES) -> dict[str, FloatArray]:
    """Weights learned from random ones, on simulated crowds alone."""
    torch.set_num_threads(1)
    random = np.random.default_rng(SEED)
    start = {
        name: random.normal(size=shape)
        / np.sqrt(shape[-1])
        * (_LAST_LAYER_SCALE if "last" in name else 1)
        for name, shape in SHAPES.items()
    }
    return learn(start, simulated_lesson, updates, _LEARNING_RATE, random, _report)


def simulated_lesson(random: np.random.Generator) -> Lesson:
    """A new crowd, with the truth of every item that has no gold."""
    annotations, truth = simulate(random)
    unknown = np.setdiff1d(np.arange(len(truth)), annotations.gold.items)
    hidden = Gold(unknown, annotations.values.with_codes(truth[unknown]))
    consult = random.random() < _SHARE_WITH_OPINION
    max_cells = 0 if random.random() < _SHARE_WITHOUT_MATRICES else _MAX_CELLS
    return Lesson(annotations, hidden, consult, max_cells)


def _report(activity: str, done: int, total: int) -> None:
    if done % 500 == 0:
        print(f"{activity}: {done:,} of {total:,} updates", file=sys.stderr)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(FORMAT.write(pretrain()))
