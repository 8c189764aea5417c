"""Fits both networks with torch, with a loss after each block as in section 5.3.

The features need no gradient, so they come from the same numpy code as when the networks are used.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aggregation_hub import BoolArray, Context, FloatArray, IntArray
from aggregation_hub_plugins.choice.deepagg.features import answer_sheet, describe
from aggregation_hub_plugins.choice.deepagg.networks import (
    WIDTHS,
    Networks,
    second_inputs,
    wrong_labels,
)
from aggregation_hub_plugins.choice.deepagg.panels import Panel
from aggregation_hub_plugins.choice.support import count_others
from aggregation_hub_plugins.choice.tally import Tally

_STAGES = 3
"""All but the last stage train the first network, and the last trains the second."""
_EPOCHS = 6
_MIN_STEPS = 200
"""With few panels, a stage runs more epochs, to take about this many steps."""
_PANELS_PER_BATCH = 8
_LEARNING_RATE = 0.01


def fit(panels: Sequence[Panel], crowd_size: int, context: Context) -> Networks:
    """Trains the first network on all the panels, and the second on those that it can take."""
    random = context.random()
    parameters = _initial_parameters(crowd_size, random)
    # These arrays share their memory with the parameters, so they follow each step.
    networks = Networks({name: tensor.detach().numpy() for name, tensor in parameters.items()})
    first, second = (partial(_forward, parameters, network) for network in WIDTHS)

    def descend(losses: Sequence[Callable[[], Tensor]], stage: int) -> None:
        optimizer = torch.optim.Adam(parameters.values())
        epochs = max(_EPOCHS, _MIN_STEPS // len(losses))
        order = np.concatenate([random.permutation(len(losses)) for _ in range(epochs)])
        for step, batch in enumerate(order):
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / len(order))
            optimizer.zero_grad()
            torch.autograd.backward(losses[batch]())
            optimizer.step()
            percent = 100 * (step + 1) // len(order)
            context.progress("Training", 100 * stage + percent, 100 * _STAGES)

    # Each stage adds the sheets that the network so far leads to, which it will meet in use.
    batches, losses = _batches(panels), []
    for stage in range(_STAGES - 1):
        losses += [partial(batch.first_loss, first, batch.first_inputs()) for batch in batches]
        descend(losses, stage)
        for batch in batches:
            batch.refine(networks)
    batches = _batches([panel for panel in panels if panel.annotations.worker_count <= crowd_size])
    losses = [
        partial(batch.second_loss, second, batch.second_inputs(networks)) for batch in batches
    ]
    descend(losses, _STAGES - 1)
    return networks


class _Options(NamedTuple):
    """A panel's options: its candidates, then one per item for the labels that nobody gave."""

    items: IntArray
    labels: FloatArray
    """How many labels each option stands for."""
    true: BoolArray

    @classmethod
    def of(cls, tally: Tally, truth: IntArray) -> "_Options":
        true_candidates = tally.codes == truth[tally.items]
        all_wrong = np.bincount(tally.items, true_candidates) == 0
        return cls(
            items=np.append(tally.items, np.arange(len(truth))),
            labels=np.append(np.ones(len(tally.items)), count_others(tally)),
            true=np.append(true_candidates, all_wrong),
        )


class _Batch:
    """A few panels, each with its latest answer sheet. Their tensors are joined end to end."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.tallies = [Tally.of(panel.annotations) for panel in panels]
        self.sheets = [answer_sheet(tally, tally.votes()) for tally in self.tallies]
        self.item_count = option_count = 0
        chosen, items, labels, true = [], [], [], []
        for tally, panel in zip(self.tallies, panels, strict=True):
            options = _Options.of(tally, panel.truth)
            chosen.append(option_count + tally.chosen)
            items.append(self.item_count + options.items)
            labels.append(options.labels)
            true.append(options.true)
            self.item_count += len(panel.truth)
            option_count += len(options.items)
        # By answer.
        self.chosen = _join(chosen)
        self.wrong_labels = _join([np.full(len(t.chosen), wrong_labels(t)) for t in self.tallies])
        # By option.
        self.items, self.labels, self.true = _join(items), _join(labels), _join(true)

    def first_inputs(self) -> Tensor:
        rows = []
        for tally, sheet in zip(self.tallies, self.sheets, strict=True):
            answers = tally.annotations
            rows.append(describe(tally, sheet).of_answers(answers.workers, answers.items))
        return _join(rows)

    def second_inputs(self, networks: Networks) -> Tensor:
        successes = self._successes(networks)
        return _join([second_inputs(*each, networks.crowd_size) for each in successes])

    def refine(self, networks: Networks) -> None:
        self.sheets = [
            answer_sheet(tally, networks.chances(tally, success, "equation").of_candidates)
            for tally, success in self._successes(networks)
        ]

    def first_loss(self, network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """The cross-entropy of which answers are right, plus that of Equation 4's labels."""
        success, right = network(inputs), self.true[self.chosen].float()
        votes = success + self.wrong_labels.log()
        support = torch.zeros(len(self.items)).index_add(0, self.chosen, votes)
        return functional.binary_cross_entropy_with_logits(success, right) + self._loss(support)

    def second_loss(self, network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        return self._loss(network(inputs))

    def _loss(self, support: Tensor) -> Tensor:
        """The cross-entropy of a softmax over each item's labels."""
        scores, zeros = support + self.labels.log(), torch.zeros(self.item_count)
        best = zeros.scatter_reduce(0, self.items, scores.detach(), "amax", include_self=False)
        totals = zeros.index_add(0, self.items, (scores - best[self.items]).exp())
        return (best + totals.log()).mean() - support[self.true].mean()

    def _successes(self, networks: Networks) -> list[tuple[Tally, FloatArray]]:
        return [
            (tally, networks.success(tally, describe(tally, sheet)))
            for tally, sheet in zip(self.tallies, self.sheets, strict=True)
        ]


def _batches(panels: Sequence[Panel]) -> list[_Batch]:
    starts = range(0, len(panels), _PANELS_PER_BATCH)
    return [_Batch(panels[start : start + _PANELS_PER_BATCH]) for start in starts]


def _initial_parameters(crowd_size: int, random: np.random.Generator) -> dict[str, Tensor]:
    parameters = {}
    for network, widths in WIDTHS.items():
        for layer, (inputs, outputs) in enumerate(pairwise(w or crowd_size for w in widths)):
            weight = random.normal(0, inputs**-0.5, (outputs, inputs))
            parameters[f"{network}.{layer}.weight"] = torch.tensor(weight).float().requires_grad_()
            parameters[f"{network}.{layer}.bias"] = torch.zeros(outputs, requires_grad=True)
    return parameters


def _forward(parameters: dict[str, Tensor], network: str, rows: Tensor) -> Tensor:
    for layer in range(len(WIDTHS[network]) - 1):
        weight, bias = (parameters[f"{network}.{layer}.{part}"] for part in ("weight", "bias"))
        rows = functional.linear(rows.tanh() if layer else rows, weight, bias)
    return rows[:, 0]


def _join(arrays: Sequence[Any]) -> Tensor:
    joined = torch.from_numpy(np.concatenate(arrays))
    return joined.float() if joined.is_floating_point() else joined
