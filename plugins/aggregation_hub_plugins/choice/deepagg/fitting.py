"""Fits both networks with torch, with a loss after each block as in section 5.3.

The features need no gradient, so they come from the same numpy code as when the networks are used.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aggregation_hub import Context, FloatArray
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
_EPOCHS = 6
_MIN_STEPS = 200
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
            context.progress(
                "Training", 100 * stage + 100 * (step + 1) // len(order), 100 * _STAGES
            )

    # Each stage adds the sheets that the network so far leads to, which it will meet in use.
    batches, losses = _batches(panels), []
    for stage in range(_STAGES - 1):
        losses += [partial(batch.first_loss, first, batch.first_inputs()) for batch in batches]
        descend(losses, stage)
        for batch in batches:
            batch.refine(networks)
    batches = _batches([panel for panel in panels if panel.annotations.worker_count <= crowd_size])
    inputs = [batch.second_inputs(networks) for batch in batches]
    descend(
        [partial(b.second_loss, second, rows) for b, rows in zip(batches, inputs, strict=True)],
        _STAGES - 1,
    )
    return networks


class _Batch:
    """A few panels, each with its latest answer sheet.

    An item's options are its candidates, and one more for all the labels that nobody gave it.
    """

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.tallies = [Tally.of(panel.annotations) for panel in panels]
        self.sheets = [answer_sheet(tally, tally.votes()) for tally in self.tallies]
        answers, options, self.item_count, option_count = [], [], 0, 0
        for tally, panel in zip(self.tallies, panels, strict=True):
            wrong = np.full(len(tally.chosen), wrong_labels(tally))
            answers.append((option_count + tally.chosen, wrong))
            items = self.item_count + np.append(tally.items, np.arange(len(panel.truth)))
            labels = np.append(np.ones(len(tally.items)), count_others(tally))
            true = tally.codes == panel.truth[tally.items]
            options.append((items, labels, np.append(true, np.bincount(tally.items, true) == 0)))
            self.item_count += len(panel.truth)
            option_count += len(items)
        self.chosen, self.wrong_labels = map(_join, zip(*answers, strict=True))
        self.items, self.labels, self.true = map(_join, zip(*options, strict=True))

    def first_inputs(self) -> Tensor:
        return _join(
            [
                describe(tally, sheet).of_answers(
                    tally.annotations.workers, tally.annotations.items
                )
                for tally, sheet in zip(self.tallies, self.sheets, strict=True)
            ]
        )

    def second_inputs(self, networks: Networks) -> Tensor:
        successes = self._successes(networks)
        return _join([second_inputs(*each, networks.crowd_size) for each in successes])

    def refine(self, networks: Networks) -> None:
        self.sheets = [
            answer_sheet(tally, networks.chances(tally, success, "equation").of_candidates)
            for tally, success in self._successes(networks)
        ]

    def first_loss(self, network: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """How badly `network` tells the right answers, and Equation 4 then the true labels."""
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
