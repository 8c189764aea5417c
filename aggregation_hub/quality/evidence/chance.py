"""How far a label agrees by chance: with an answer that is drawn from any item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.execution import Parts
from aggregation_hub.model import Values
from aggregation_hub.quality.evidence.part import Part
from aggregation_hub.quality.evidence.similarities import similarity_matrix
from aggregation_hub.quality.evidence.votes import Votes


@dataclass(frozen=True, eq=False)
class Chance:
    pooled: Votes
    """The votes of all items, pooled into one group."""

    @classmethod
    def of(cls, parts: Parts[Part], pool: Values[Any]) -> Self:
        counts = parts.sum(_votes_per_label)
        used = np.flatnonzero(counts)
        groups, own = np.zeros_like(used), np.arange(len(used))
        return cls(Votes(groups, pool.with_codes(used), counts[used], own))

    def agreement(self, label_weights: FloatArray) -> FloatArray:
        """For each label in the pool, its weighted mean similarity to all the labels."""
        used = self.pooled.values.codes
        weights, agreement = label_weights[used], np.zeros(len(label_weights))
        agreement[used] = self._similarities @ weights / (weights.sum() or 1)
        return agreement

    @cached_property
    def _similarities(self) -> Any:
        return similarity_matrix(self.pooled, self.pooled)


def _votes_per_label(part: Part) -> IntArray:
    return np.bincount(part.pooled_votes, minlength=part.pool_size)
