"""The methods for masks: those for any regions, checked by a vote on each label's pixels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import ClassVar

from aggregation_hub import Annotations, Blocks, BlockwiseAggregator, Consensus, Context
from aggregation_hub.provisional import bare
from aggregation_hub_plugins.masks.areas import left_over
from aggregation_hub_plugins.masks.kind import Masks
from aggregation_hub_plugins.masks.mask import Mask
from aggregation_hub_plugins.regions import auto, majority
from aggregation_hub_plugins.regions.amending import amended
from aggregation_hub_plugins.regions.blockwise import combine


class _Method(BlockwiseAggregator[Masks]):
    needs_all_labels = False
    on_regions: ClassVar[type[auto.Auto | majority.Majority]]

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Masks]], context: Context
    ) -> Blocks[Consensus[Masks]]:
        decided = self.on_regions().decide(blocks, auto.Auto.min_overlap)
        return combine(amended, blocks, decided, amend=_with_unmatched_areas)


class Majority(_Method):
    """Gives each object that more than half of an item's workers outlined the area that half gave.

    An area to which most workers gave one label is kept even if their objects do not match.
    """

    name = "majority"
    on_regions = majority.Majority


class Auto(_Method):
    """Learns how often each worker misses an object, invents one, mislabels it or draws loosely.

    It keeps the objects that are likely to be real, even from a minority, and weighs the vote on
    their area. An area to which most workers gave one label is kept even if their objects do not
    match. A worker's weight is their F1 at finding objects, times their accuracy on labels.
    """

    name = "auto"
    on_regions = auto.Auto


def _with_unmatched_areas(kept: Sequence[Mask], answers: Sequence[tuple[Mask, ...]]) -> list[Mask]:
    return [*kept, *_unmatched_areas(kept, sorted(answers))]


def _unmatched_areas(kept: Sequence[Mask], answers: Sequence[Sequence[Mask]]) -> Iterator[Mask]:
    """What most workers gave one label, but cut up so differently that no object was kept of it."""
    needed = len(answers) // 2 + 1
    layers: defaultdict[Mask, defaultdict[int, list[Mask]]] = defaultdict(lambda: defaultdict(list))
    for worker, answer in enumerate(answers):
        for mask in answer:
            layers[_layer(mask)][worker].append(mask)
    for layer, by_worker in layers.items():
        kept_count = sum(_layer(mask) == layer for mask in kept)
        # If nobody drew more objects than were kept, nobody cut one up.
        if len(by_worker) >= needed and max(map(len, by_worker.values())) > kept_count:
            on_page = [mask for mask in kept if _layer(mask).attributes == layer.attributes]
            for mask in left_over(list(by_worker.values()), needed, on_page):
                yield mask._replace(attributes=layer.attributes)


def _layer(mask: Mask) -> Mask:
    """A mask's label and page, without a shape."""
    return Mask(mask.label, attributes=bare(mask).attributes)
