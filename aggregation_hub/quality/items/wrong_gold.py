"""Gold that the answers contradict so clearly that a reviewer should look at it."""

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.quality.evidence import Evidence, Part

ALIKE = 0.75
"""Labels this similar back each other, such as two ratings one star apart out of five."""

_SURE = 0.7
"""The confidence from which a consensus is more than a narrow majority."""
_FEW_BACKERS = 0.25
"""Gold that more of the answers agree with is likelier a hard item than a wrong label."""


def doubt_in_gold(evidence: Evidence) -> FloatArray:
    """For each item whose gold looks wrong, the confidence of its held-out consensus, or else 0."""
    annotations, held_out = evidence.annotations, evidence.held_out
    doubt = np.zeros(annotations.item_count)
    if held_out is None or (similarity := evidence.held_out_against_gold) is None:
        return doubt
    items = annotations.gold.items
    answers = annotations.answers_per_item[items]
    backers = evidence.parts.join(_backers)
    is_outvoted = (answers > 1) & (backers <= _FEW_BACKERS * answers)
    is_sure = (held_out.confidence >= _SURE) & ~held_out.tied
    looks_wrong = (similarity < ALIKE) & is_sure & is_outvoted & ~evidence.is_decided[items]
    doubt[items] = np.where(looks_wrong, held_out.confidence, 0)
    return doubt


def _backers(part: Part) -> FloatArray:
    """For each gold item, how many of its answers are like the gold."""
    annotations, (rows, similarity) = part.annotations, part.gold_answers
    backers = np.bincount(annotations.items[rows], similarity >= ALIKE, annotations.item_count)
    return np.asarray(backers[annotations.gold.items], dtype=float)
