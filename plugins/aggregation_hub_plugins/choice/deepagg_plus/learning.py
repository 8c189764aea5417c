"""Gradient descent on the network, with torch."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch

from aggregation_hub import Annotations, Choices, FloatArray, Gold, Threads
from aggregation_hub_plugins.choice.deepagg_plus.features import Features
from aggregation_hub_plugins.choice.deepagg_plus.layout import MAX_CONFUSION_CELLS, Layout, lay_out
from aggregation_hub_plugins.choice.deepagg_plus.network import STEPS, forward
from aggregation_hub_plugins.choice.deepagg_plus.refinement import in_numpy, refine

_CROWDS_PER_UPDATE = 3
"""The batch size. Crowds differ so much that the gradient of a single one is noisy."""
_WARM_UP_PARTS = 20
"""The learning rate rises during the first of this many parts of training, and then falls to 0."""
_STEP_WEIGHTS = (0.2, 0.35, 0.45)
"""Of the losses after an early step, a later one and the last, which is the one that users get."""
_HALF_WEIGHT_ITEMS = 60
"""A lesson with this many graded items counts half, since a small one's loss is mostly noise."""


class Lesson(NamedTuple):
    """Answers, and the truth of some items, which the network is not shown."""

    annotations: Annotations[Choices]
    truth: Gold[Choices]
    consult: bool
    max_cells: int = MAX_CONFUSION_CELLS


def learn(
    start: Mapping[str, FloatArray],
    lessons: Callable[[np.random.Generator], Lesson],
    updates: int,
    rate: float,
    random: np.random.Generator,
    progress: Callable[[str, int, int], None],
) -> dict[str, FloatArray]:
    """The weights after `updates` steps of AdamW, whose learning rate peaks near `rate`."""
    weights = {
        name: torch.tensor(array, dtype=torch.float32, requires_grad=True)
        for name, array in start.items()
    }
    optimizer = torch.optim.AdamW(weights.values(), rate, betas=(0.9, 0.99), weight_decay=0.01)
    for update in range(updates):
        rising, falling = _WARM_UP_PARTS * (update + 1) / updates, 1 - update / updates
        optimizer.param_groups[0]["lr"] = rate * min(rising, falling)
        optimizer.zero_grad()
        for _ in range(_CROWDS_PER_UPDATE):
            _loss(weights, lessons(random), random).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        progress("Training", update + 1, updates)
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def _loss(weights: Mapping[str, torch.Tensor], lesson: Lesson, random: np.random.Generator) -> Any:
    """The cross-entropy after an early step, a later one and the last.

    Neighbouring steps teach much the same. No gradient flows from one step into the next.
    """
    annotations, truth = lesson.annotations, lesson.truth
    items = torch.tensor(annotations.items)
    losses = []
    graded = (random.integers(2), random.integers(2, STEPS - 1), STEPS - 1)
    steps = count()
    plain = {name: tensor.detach().numpy() for name, tensor in weights.items()}

    def sum_by_item(table: torch.Tensor) -> torch.Tensor:
        sums = table.new_zeros(len(table), annotations.item_count)
        return sums.scatter_add(1, items.expand_as(table), table)

    def network(layout: Layout, features: Features) -> FloatArray:
        if next(steps) not in graded:
            return in_numpy(plain, layout, features)
        tensors = Features(*map(torch.from_numpy, features))
        log_posterior = forward(weights, tensors, sum_by_item, torch)
        right = layout.slots.holding(truth).argmax(axis=0)
        losses.append(-log_posterior[torch.tensor(right), torch.tensor(truth.items)].mean())
        return np.asarray(log_posterior.detach().exp().numpy())

    whole = Threads(1, answers_per_block=len(annotations)).split(annotations)
    layouts, census = lay_out(whole, np.float32, consult=lesson.consult, max_cells=lesson.max_cells)
    refine(layouts, census, network, np.float32)
    weight = len(truth) / (len(truth) + _HALF_WEIGHT_ITEMS)
    return torch.stack(losses) @ torch.tensor(_STEP_WEIGHTS) * weight
