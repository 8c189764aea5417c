"""From the spans that workers drew to proposals, and back."""

from typing import Any, TypeAlias

import numpy as np

from aggregation_hub import Annotations, BoolArray, Consensus, FloatArray, Span, Spans
from aggregation_hub_plugins.regions.choices import vote_on_choices
from aggregation_hub_plugins.regions.marks import Proposals

Bare: TypeAlias = tuple[int, int, str]
"""A span without its choices."""


def propose(annotations: Annotations[Spans]) -> Proposals[Bare]:
    """One proposal for each start, end and label that a worker gave an item."""
    return Proposals.of(annotations, lambda label: (span[:3] for span in label))


def decide(
    spans: Proposals[Bare],
    confidence: FloatArray,
    kept: BoolArray,
    tied: BoolArray,
    weights: FloatArray,
    **more: Any,
) -> Consensus[Spans]:
    """The kept spans, each with the choices that the workers who drew it vote for."""
    annotations, tied = spans.annotations, tied.copy()
    whole = [Span(*span) for span in spans.things]
    if any(span.choices for label in annotations.values.labels for span in label):
        voters = spans.split(spans.answers.tolist())
        for index in np.flatnonzero(kept).tolist():
            choices, close = vote_on_choices(
                (span.choices, weights[annotations.workers[answer]])
                for answer in voters[index]
                for span in annotations.values[answer]
                if span[:3] == spans.things[index]
            )
            whole[index] = whole[index]._replace(choices=choices)
            tied[index] |= close
    labels = (tuple(whole[index] for index in item) for item in spans.by_item(kept))
    return spans.decide(labels, confidence, tied, weights, **more)
