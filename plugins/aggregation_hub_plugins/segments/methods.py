"""The methods for segments: those for any regions, checked by a vote at each moment."""

from functools import partial
from typing import Annotated, ClassVar

from pydantic import Field

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context
from aggregation_hub_plugins.regions import auto, majority
from aggregation_hub_plugins.regions.amending import amended
from aggregation_hub_plugins.regions.blockwise import combine
from aggregation_hub_plugins.segments.kind import Segments
from aggregation_hub_plugins.segments.timeline import lanes_of, tidy

_MIN_OVERLAP = 0.2
"""Workers differ more on when an event starts and ends than on the edges of a thing they see."""


class _Method(BlockwiseAggregator[Segments]):
    threshold: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """All the time that more than this share of an item's workers marked is in the consensus."""

    needs_all_labels = False
    on_regions: ClassVar[type[auto.Auto | majority.Majority]]

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Segments]], context: Context
    ) -> Blocks[Consensus[Segments]]:
        decided = self.on_regions().decide(blocks, _MIN_OVERLAP)
        if (lane := lanes_of(blocks)) is None:
            return decided
        amend = partial(tidy, lane=lane, threshold=self.threshold)
        return combine(amended, blocks, decided, amend=amend)


class Majority(_Method):
    """Gives the median ends of each event that more than half of an item's workers marked.

    Where the events then overlap although no worker's do, or leave out time that most workers
    marked, a vote at each moment decides.
    """

    name = "majority"
    on_regions = majority.Majority


class Auto(_Method):
    """Learns how often each worker misses an event, invents one or mislabels it.

    It keeps the events that are likely to be real, even from a minority, and ends with a vote at
    each moment, as `majority` does. A worker's weight is their F1 at finding events, times their
    accuracy on labels.
    """

    name = "auto"
    on_regions = auto.Auto
