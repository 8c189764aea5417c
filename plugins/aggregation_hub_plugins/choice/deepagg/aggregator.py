"""DeepAgg.

Alex Gaunt, Diana Borsa and Yoram Bachrach, "Training Deep Neural Nets to Aggregate Crowdsourced
Responses".
"""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Choices,
    Consensus,
    Context,
    InputError,
    SpecPath,
    TrainedModel,
    counted,
)
from aggregation_hub_plugins.choice.deepagg.features import answer_sheet
from aggregation_hub_plugins.choice.deepagg.networks import (
    FORMAT,
    Networks,
    SecondBlock,
    shipped_networks,
)
from aggregation_hub_plugins.choice.deepagg.panels import Panel
from aggregation_hub_plugins.choice.deepagg.refinement import refine
from aggregation_hub_plugins.choice.model_file import require_torch
from aggregation_hub_plugins.choice.tally import Tally

MIN_GOLD = 10
"""This leaves five items to train on and five to test on."""

_CROWD_SIZE = 10
_TEST_PANELS = 200


class DeepAgg(Aggregator[Choices]):
    """Refines the majority with a network that tells how likely each answer is to be right.

    This is the method of Gaunt, Borsa and Bachrach, made for tests on which a few workers answer
    the same items. It reports each worker's `ability` and each item's `difficulty`. A worker's
    weight is the mean of the network's chances that their answers are right.
    """

    name = "deepagg"

    model: SpecPath | None = None
    """A file from `aggregation-hub train`. By default, weights trained on simulated crowds."""
    second_block: SecondBlock = "equation"
    """What turns those chances into labels: Equation 4, or a network for one size of crowd."""
    max_iterations: PositiveInt = 100
    """The most refinements to make."""
    crowd_size: Annotated[int, Field(ge=2, le=1000)] | None = None
    """For training, the workers in a panel. By default 10, or half the workers if that is less."""
    panels: Annotated[int, Field(ge=1, le=100_000)] = 2000
    """For training, how many panels of workers and items to draw."""

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        networks = Networks(FORMAT.read(self.model)) if self.model else shipped_networks()
        if self.second_block == "network" and annotations.worker_count != networks.crowd_size:
            raise InputError(
                f"{self.model or 'deepagg'}: the second network was trained for "
                f'{networks.crowd_size} workers, and "{annotations.question}" has '
                f"{annotations.worker_count:,}. Set second_block to equation, which takes any "
                f"number, or train a model with --set crowd_size={annotations.worker_count}."
            )
        return refine(annotations, networks, self.second_block, self.max_iterations)

    def train(self, annotations: Annotations[Choices], context: Context) -> TrainedModel:
        """Trains on half the workers and gold items, and tests on the other halves of both."""
        if self.model:
            raise InputError("deepagg trains from scratch, so leave out the option `model`.")
        if len(annotations.gold) < MIN_GOLD:
            raise InputError(
                f"training needs gold for at least {MIN_GOLD} answered items, and "
                f'"{annotations.question}" has it for {len(annotations.gold)}. '
                "Add more with --gold."
            )
        random = context.random()
        seen, unseen = Panel.of_gold(annotations).halves(random)
        size = self._crowd_size(min(half.annotations.worker_count for half in (seen, unseen)))
        require_torch()
        # This imports torch, which only training may need.
        from aggregation_hub_plugins.choice.deepagg.fitting import fit

        panels = []
        for done in range(self.panels):
            panels.append(seen.draw(size, random))
            context.progress("Drawing panels", done + 1, self.panels)
        networks = fit(panels, size, context)
        summary = (
            f"Trained on {counted(self.panels, 'panel')} of {size} workers, from {_size(seen)}.",
            f"Accuracy on {_TEST_PANELS} panels from the held-out {_size(unseen)}:",
            *self._compare(networks, [unseen.draw(size, random) for _ in range(_TEST_PANELS)]),
        )
        return TrainedModel(FORMAT.write(networks.tensors), summary)

    def _crowd_size(self, available: int) -> int:
        size = self.crowd_size or max(2, min(_CROWD_SIZE, available))
        if size > available:
            raise InputError(
                f"training on panels of {size} needs {2 * size} workers who answered gold items, "
                f"since half are held out, and one half has only {available}. "
                f"Add workers or gold{', or lower crowd_size' if size > 2 else ''}."
            )
        return size

    def _compare(self, networks: Networks, panels: list[Panel]) -> list[str]:
        def accuracy(networks: Networks, block: SecondBlock) -> float:
            scores = [
                panel.accuracy(refine(panel.annotations, networks, block, self.max_iterations))
                for panel in panels
            ]
            return float(np.mean(scores))

        trained = accuracy(networks, self.second_block)
        majority = float(np.mean([panel.accuracy(_majority(panel)) for panel in panels]))
        shipped = accuracy(shipped_networks(), "equation")
        lines = [
            f"  this model       {trained:6.1%}",
            f"  shipped weights  {shipped:6.1%}",
            f"  majority         {majority:6.1%}",
        ]
        if trained < max(majority, shipped):
            lines.append("This model is not the best of the three. More gold items may help.")
        return lines


def _majority(panel: Panel) -> Consensus[Choices]:
    tally = Tally.of(panel.annotations)
    return tally.decide(answer_sheet(tally, tally.votes()), np.empty(0))


def _size(panel: Panel) -> str:
    workers, items = panel.annotations.worker_count, panel.annotations.item_count
    return f"{counted(workers, 'worker')} and {counted(items, 'item')}"
