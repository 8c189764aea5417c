"""How far the answers to an item bear its consensus out."""

from typing import Any

import numpy as np

from aggregation_hub import Annotations, FloatArray


def confirmed(annotations: Annotations[Any], agreement: FloatArray) -> FloatArray:
    """Each item's agreement, with one of its answers replaced by one that agrees as is usual.

    A lone answer always agrees with itself, and must not pass for a sure one.
    """
    others = annotations.answers_per_item - 1
    usual = (others @ agreement + 0.5) / (others.sum() + 1)
    return np.asarray((others * agreement + usual) / (others + 1))
