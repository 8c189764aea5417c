"""From the spans that workers drew to proposals, and back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from aggregation_hub import Annotations, BoolArray, FloatArray, Span, Spans
from aggregation_hub.provisional import bare
from aggregation_hub_plugins.regions.conclusion import Draft
from aggregation_hub_plugins.regions.fusion import draft
from aggregation_hub_plugins.regions.marks import Proposals

_plain = itemgetter(0, 1, 2)


def propose(annotations: Annotations[Spans]) -> Proposals[Span]:
    """One proposal for each start, end and label that a worker gave an item, without attributes."""
    return Proposals.of(annotations, lambda label: map(bare, label))


def keep(spans: Proposals[Span], kept: BoolArray, tied: BoolArray, weights: FloatArray) -> Draft:
    """The draft of the kept spans, as they were drawn. `weights` has one for each worker."""
    regions = {index: spans.things[index] for index in np.flatnonzero(kept).tolist()}
    return draft(spans, regions, _drawn, tied=tied, weights=weights)


def _drawn(spans: Proposals[Span], index: int) -> Iterator[tuple[Span, int]]:
    """The spans behind one proposal, with their attributes, and each with its answer."""
    wanted = spans.things[index][:3]
    for answer in spans.answers_of[index]:
        label = spans.annotations.values[answer]
        first, stop = (find(label, wanted, key=_plain) for find in (bisect_left, bisect_right))
        yield from ((span, answer) for span in label[first:stop])
