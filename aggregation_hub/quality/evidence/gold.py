"""Answers compared with gold."""

from typing import Any, NamedTuple, Self

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations, Gold


class GoldAnswers(NamedTuple):
    """The answers on gold items."""

    rows: IntArray
    """Their positions among all the answers."""
    similarity: FloatArray
    """The similarity of each to its item's gold."""

    @classmethod
    def of(cls, annotations: Annotations[Any], gold: Gold[Any]) -> Self:
        rows = np.flatnonzero(np.isin(annotations.items, gold.items))
        truth = gold.values.take(np.searchsorted(gold.items, annotations.items[rows]))
        return cls(rows, annotations.values.take(rows).similarity(truth))
