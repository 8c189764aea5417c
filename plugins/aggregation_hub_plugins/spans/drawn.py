"""From the spans that workers drew to proposals, and back."""

from collections.abc import Iterator

import numpy as np

from aggregation_hub import Annotations, BoolArray, FloatArray, Span, Spans
from aggregation_hub.provisional import bare
from aggregation_hub_plugins.regions.conclusion import Draft
from aggregation_hub_plugins.regions.fusion import draft
from aggregation_hub_plugins.regions.marks import Proposals


def propose(annotations: Annotations[Spans]) -> Proposals[Span]:
    """One proposal for each start, end and label that a worker gave an item, without attributes."""
    return Proposals.of(annotations, lambda label: map(bare, label))


def keep(spans: Proposals[Span], kept: BoolArray, tied: BoolArray, weights: FloatArray) -> Draft:
    """The draft of the kept spans, as they were drawn. `weights` has one for each worker."""
    regions = {index: spans.things[index] for index in np.flatnonzero(kept).tolist()}
    return draft(spans, regions, _drawn, tied=tied, weights=weights)


def _drawn(spans: Proposals[Span], index: int) -> Iterator[tuple[Span, int]]:
    """The spans behind one proposal, with their attributes, and each with its answer."""
    for answer in spans.answers_of[index]:
        for span in spans.annotations.values[answer]:
            if span[:3] == spans.things[index][:3]:
                yield span, answer
