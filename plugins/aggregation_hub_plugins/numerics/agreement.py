"""Turns the agreement of an item's answers with its consensus into a confidence."""

from typing import Any

import numpy as np

from aggregation_hub import Annotations, FloatArray


def confirmed(annotations: Annotations[Any], agreement: FloatArray) -> FloatArray:
    """Each item's agreement, shrunk toward the mean of all items by the weight of one answer.

    One of an item's answers would agree with the consensus whatever it said, so the mean takes its
    place. An item with a lone answer thus gets the mean, and does not pass for a sure one.
    """
    others = annotations.answers_per_item - 1
    # Jeffreys' prior makes the mean 1/2 where no item has two answers.
    mean = (others @ agreement + 0.5) / (others.sum() + 1)
    return np.asarray((others * agreement + mean) / (others + 1))
