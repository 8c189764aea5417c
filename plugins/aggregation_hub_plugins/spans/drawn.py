"""From the spans that workers drew to proposals, and back."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aggregation_hub import Annotations, BoolArray, Consensus, Span, Spans
from aggregation_hub.provisional import bare
from aggregation_hub_plugins.regions.fusion import decide
from aggregation_hub_plugins.regions.marks import Proposals


def propose(annotations: Annotations[Spans]) -> Proposals[Span]:
    """One proposal for each start, end and label that a worker gave an item, without attributes."""
    return Proposals.of(annotations, lambda label: map(bare, label))


def keep(spans: Proposals[Span], kept: BoolArray, **details: Any) -> Consensus[Spans]:
    """The consensus of the kept spans, as they were drawn. `details` are as for `decide`."""
    regions = {index: spans.things[index] for index in np.flatnonzero(kept).tolist()}
    return decide(spans, regions, _drawn, **details)


def _drawn(spans: Proposals[Span], index: int) -> Iterator[tuple[Span, int]]:
    """The spans behind one proposal, with their attributes, and each with its answer."""
    for answer in spans.answers_of[index]:
        for span in spans.annotations.values[answer]:
            if span[:3] == spans.things[index][:3]:
                yield span, answer
