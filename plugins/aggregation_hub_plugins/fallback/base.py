"""What the methods for any kind have in common."""

from typing import Any

from aggregation_hub import Annotations, BlockwiseAggregator, Consensus, Context, Values


class Fallback(BlockwiseAggregator[Values[Any]]):
    """A method that needs only a kind's similarity."""

    needs_all_labels = False

    def aggregate(self, annotations: Annotations[Any], context: Context) -> Consensus[Any]:
        # In one process the blocks keep all the labels, from which a kind may learn its similarity.
        blocks = context.executor.split(annotations)
        return Consensus.concatenate(self.aggregate_blocks(blocks, context).collect())
