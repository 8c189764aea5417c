"""Measures methods against gold that none of them is shown."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr

from aggregation_hub.arrays import FloatArray
from aggregation_hub.engine.chain import decide
from aggregation_hub.model import Annotations
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Aggregator
from aggregation_hub.quality import share_of

_ALPHA = 0.05
"""The accepted chance of calling any method worse when none is."""
_BINS = 10


@dataclass(frozen=True, eq=False)
class Trial:
    """How one method did on the gold items."""

    method: str
    right: FloatArray
    """For each gold item, the similarity of the method's label to the gold: for choices, 1 or 0."""
    confidence: FloatArray
    seconds: float

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. For a similarity between 0 and 1 it errs on the wide side."""
        _, low, high = share_of(np.array(self.accuracy), np.array(len(self.right)))
        return float(low), float(high)

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten bins of equal width."""
        bins = np.minimum((self.confidence * _BINS).astype(int), _BINS - 1)
        return float(np.abs(np.bincount(bins, self.right - self.confidence)).sum() / len(bins))


def try_method(method: Aggregator[Any], annotations: Annotations[Any], context: Context) -> Trial:
    """Runs a method without the gold, and scores it on the gold."""
    gold, start = annotations.gold, time.perf_counter()
    without_gold = replace(annotations, gold=gold.take(slice(0)))
    consensus = decide([method], without_gold, context).consensus
    seconds = time.perf_counter() - start
    on_gold = consensus.take(gold.items)
    return Trial(method.name, gold.values.similarity(on_gold.values), on_gold.confidence, seconds)


def clearly_worse(best: Trial, others: Sequence[Trial]) -> list[Trial]:
    """Those that lose to `best` by more than chance, item by item, allowing for their number."""
    return [other for other in others if _p_value(best.right - other.right) < _ALPHA / len(others)]


def _p_value(gains: FloatArray) -> float:
    """A paired score test, which for right-or-wrong labels is McNemar's."""
    if not (differing := int(np.count_nonzero(gains))):
        return 1.0
    return float(2 * stdtr(differing, -gains.sum() / np.sqrt(gains @ gains)))
