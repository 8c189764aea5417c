"""For methods that revise a consensus with further evidence, as a table of items by labels."""

from dataclasses import replace

import numpy as np

from aggregation_hub import Annotations, Choices, Consensus, FloatArray
from aggregation_hub_plugins.choice.posterior import vote_counts

_NEVER_ZERO = 1e-6


def normalised(table: FloatArray) -> FloatArray:
    """The table with each row scaled to a sum of 1."""
    return np.asarray(table / table.sum(axis=1, keepdims=True))


def probabilities_of(
    consensus: Consensus[Choices], annotations: Annotations[Choices]
) -> FloatArray:
    """Items by labels, with no 0. Where a method gives none, the doubt is shared out by votes."""
    if consensus.probabilities is not None:
        return normalised(consensus.probabilities + _NEVER_ZERO)
    chosen = np.arange(annotations.item_count), consensus.values.codes
    others = vote_counts(annotations) + 1 / len(annotations.values.labels)
    others[chosen] = 0
    probabilities = normalised(others) * (1 - consensus.confidence[:, None])
    probabilities[chosen] = np.maximum(consensus.confidence, probabilities.max(axis=1))
    return normalised(probabilities + _NEVER_ZERO)


def revised(
    consensus: Consensus[Choices], annotations: Annotations[Choices], probabilities: FloatArray
) -> Consensus[Choices]:
    """The consensus with the labels of new probabilities, and all else as it was."""
    new = Consensus.from_probabilities(annotations, probabilities, consensus.weights)
    return replace(
        consensus,
        values=new.values,
        confidence=new.confidence,
        tied=new.tied,
        probabilities=probabilities,
    )
