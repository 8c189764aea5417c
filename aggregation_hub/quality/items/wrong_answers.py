"""Finds lone answers that the items' content, or the models, contradict."""

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.evidence import Evidence, Part, has_probabilities


def doubt_in_lone_answer(evidence: Evidence) -> FloatArray:
    """For each item whose only person was overruled, the chance that they were wrong. Else 0."""
    annotations, consensus = evidence.annotations, evidence.consensus
    doubt = np.zeros(annotations.item_count)
    if consensus.backed is None or not has_probabilities(annotations, consensus):
        return doubt
    assert consensus.probabilities is not None
    given = evidence.parts.join(_persons_label)
    is_alone = (annotations.people_per_item == 1) & ~evidence.is_known
    items = np.flatnonzero(is_alone & (given != consensus.values.codes))
    doubt[items] = 1 - consensus.probabilities[items, given[items]]
    return doubt


def _persons_label(part: Part) -> IntArray:
    """For each item that just one person has answered, the code of that answer."""
    annotations = part.annotations
    by_person = ~annotations.is_model[annotations.workers]
    return annotations.sum_by_item(annotations.values.codes * by_person).astype(np.int64)
