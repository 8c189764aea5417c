"""The methods for points: those for any regions, once it is known which points match."""

from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import Field

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context
from aggregation_hub_plugins.points.kind import Points
from aggregation_hub_plugins.points.matching import learn_radius, with_matching
from aggregation_hub_plugins.regions import auto, majority

_ANY_OVERLAP = 0.0
"""Points cluster wherever they overlap at all: within twice the radius, or as one landmark."""


class _Method(BlockwiseAggregator[Points]):
    radius: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """How many pixels a click may be from its target. By default it is learnt from the answers."""

    needs_all_labels = False
    on_regions: ClassVar[type[auto.Auto | majority.Majority]]

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Points]], context: Context
    ) -> Blocks[Consensus[Points]]:
        radius = self.radius or learn_radius(blocks)
        decided = self.on_regions().decide(with_matching(blocks, radius), _ANY_OVERLAP)
        return decided if self.radius else decided.map(_with_note, radius)


class Majority(_Method):
    """Gives the median of the clicks on each thing that more than half of an item's workers marked.

    Clicks are on the same thing within twice the radius, or if they name the same landmark.
    """

    name = "majority"
    on_regions = majority.Majority


class Auto(_Method):
    """Learns how often each worker misses a point, invents one, mislabels it or clicks loosely.

    It keeps the points that are likely to be real, even from a minority, and places each with more
    weight on the workers who click closely. A worker's weight is their F1 at finding points, times
    their accuracy on labels.
    """

    name = "auto"
    on_regions = auto.Auto


def _with_note(consensus: Consensus[Points], radius: float) -> Consensus[Points]:
    matched = f"Points were matched with a radius of {radius:.3g} pixels."
    return replace(consensus, notes=(f"{matched} Change it with --set radius=N.",))
