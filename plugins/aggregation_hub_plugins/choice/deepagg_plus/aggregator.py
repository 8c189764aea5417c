"""The aggregator `deepagg_plus`."""

from pydantic import PositiveInt

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    SpecPath,
    TrainedModel,
)
from aggregation_hub_plugins.choice.deepagg_plus.network import FORMAT
from aggregation_hub_plugins.choice.deepagg_plus.prediction import SHIPPED, predict
from aggregation_hub_plugins.choice.model_file import require_torch


class DeepAggPlus(BlockwiseAggregator[Choices]):
    """A small network that has learned, on simulated crowds, how far to believe each answer.

    It allows for biased workers, spammers, hard items and workers who err together, and serves any
    number of workers, items and labels. A worker's weight is their accuracy under its posterior.
    """

    name = "deepagg_plus"

    model: SpecPath | None = None
    """A file from `aggregation-hub train --method deepagg_plus`, instead of the shipped weights."""
    updates: PositiveInt = 150
    """For `train`: how many steps of gradient descent to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        return predict(FORMAT.read(self.model or SHIPPED), blocks)

    def train(self, annotations: Annotations[Choices], context: Context) -> TrainedModel:
        require_torch()
        from aggregation_hub_plugins.choice.deepagg_plus.fine_tuning import fine_tune

        return fine_tune(FORMAT.read(self.model or SHIPPED), annotations, self.updates, context)
