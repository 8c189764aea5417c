"""The two building blocks, in numpy, and the file that holds their weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import scipy

from aggregation_hub import FloatArray
from aggregation_hub_plugins.choice.deepagg.features import Features
from aggregation_hub_plugins.choice.model_file import ModelFormat
from aggregation_hub_plugins.choice.support import Chances
from aggregation_hub_plugins.choice.tally import Tally

SecondBlock: TypeAlias = Literal["equation", "network"]

WIDTHS = {"first": (8, 10, 10, 10, 1), "second": (None, 15, 15, 15, 1)}
"""Each network's layers. The second has one input per worker."""

FORMAT = ModelFormat(
    "deepagg",
    version=1,
    shapes={
        f"{network}.{layer}.{part}": shape
        for network, widths in WIDTHS.items()
        for layer, (inputs, outputs) in enumerate(pairwise(widths))
        for part, shape in (("weight", (outputs, inputs)), ("bias", (outputs,)))
    },
)
SHIPPED = Path(__file__).with_name("weights.safetensors")

_ANSWERS_AT_ONCE = 1 << 14
"""The first network takes the answers in slices, so that its hidden layers stay small."""


@dataclass(frozen=True, eq=False)
class Networks:
    """Both blocks' weights, under the names that `FORMAT` lists."""

    tensors: Mapping[str, FloatArray]
    is_general: bool = False
    """Whether they were trained for no crowd in particular, as the shipped ones were."""

    @property
    def crowd_size(self) -> int:
        """The number of workers that the second network takes."""
        return int(self.tensors["second.0.weight"].shape[1])

    def success(self, tally: Tally, features: Features) -> FloatArray:
        """The first block: for each answer, the log-odds that its worker gets its item right."""
        workers, items = tally.annotations.workers, tally.annotations.items
        parts = (slice(n, n + _ANSWERS_AT_ONCE) for n in range(0, len(items), _ANSWERS_AT_ONCE))
        inputs = (features.of_answers(workers[rows], items[rows]) for rows in parts)
        return np.concatenate([self._forward("first", rows) for rows in inputs])

    def chances(self, tally: Tally, success: FloatArray, block: SecondBlock) -> Chances:
        """The second block: the chance of each label, given the first block's `success`."""
        if block == "equation":
            # Equation 4 in logs, less its value for a label that nobody gave.
            return Chances.from_support(tally, tally.votes(success + np.log(wrong_labels(tally))))
        support = self._forward("second", second_inputs(tally, success, self.crowd_size))
        return Chances.from_support(tally, *np.split(support, [len(tally.items)]))

    def _forward(self, network: str, rows: FloatArray) -> FloatArray:
        for layer in range(len(WIDTHS[network]) - 1):
            weight, bias = (self.tensors[f"{network}.{layer}.{p}"] for p in ("weight", "bias"))
            rows = (np.tanh(rows) if layer else rows) @ weight.T + bias
        return rows[:, 0]


def shipped_networks() -> Networks:
    return Networks(FORMAT.read(SHIPPED), is_general=True)


def wrong_labels(tally: Tally) -> int:
    """The paper's a - 1: the number of labels that a wrong answer is spread over."""
    return max(len(tally.annotations.values.labels) - 1, 1)


def second_inputs(tally: Tally, success: FloatArray, crowd_size: int) -> FloatArray:
    """Equation 3: a row for each candidate, then one per item for the labels that nobody gave.

    A worker without an answer finds all labels equally likely. Each row is sorted, since the
    network would otherwise depend on the order of the workers.
    """
    annotations, wrong = tally.annotations, wrong_labels(tally)
    others = np.full((annotations.item_count, crowd_size), 1 / (wrong + 1))
    others[annotations.items, annotations.workers] = scipy.special.expit(-success) / wrong
    candidates = others[tally.items]
    candidates[tally.chosen, annotations.workers] = scipy.special.expit(success)
    return np.sort(np.vstack([candidates, others]), axis=1)
