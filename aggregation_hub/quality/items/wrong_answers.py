"""Finds lone answers that the items' content, or the models, contradict."""

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import Evidence, has_probabilities


def doubt_in_lone_answer(evidence: Evidence) -> FloatArray:
    """For each item whose only person was overruled, the chance that they were wrong. Else 0."""
    annotations, consensus = evidence.annotations, evidence.consensus
    doubt = np.zeros(annotations.item_count)
    if consensus.backed is None or not has_probabilities(annotations, consensus):
        return doubt
    assert consensus.probabilities is not None
    items, given = annotations.items, annotations.values.codes
    is_alone = (annotations.people_per_item == 1) & ~evidence.is_known
    by_person = ~annotations.is_model[annotations.workers]
    rows = is_alone[items] & by_person & (given != consensus.values.codes[items])
    doubt[items[rows]] = 1 - consensus.probabilities[items[rows], given[rows]]
    return doubt
