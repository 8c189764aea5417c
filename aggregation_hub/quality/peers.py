"""How each answer compares with the other answers to its item, and with answers at large."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.votes import Votes

_MAX_LABELS_COMPARED = 32
_BATCH = 1 << 14
"""Few enough answers for their arrays to stay in the processor's cache."""


class Comparison(NamedTuple):
    """Three numbers for each answer of a batch, none of which depends on a consensus."""

    workers: IntArray
    agreement: FloatArray
    """Its mean similarity to its peers: the item's other answers."""
    chance: FloatArray
    """Its mean similarity to the answers on any item."""
    evidence: FloatArray
    """How much its peers count: 0 with none, and towards 1 with many."""


@dataclass(frozen=True, eq=False)
class Peers:
    """The similarities among a question's answers, each worked out once."""

    annotations: Annotations[Any]

    @cached_property
    def votes(self) -> Votes:
        return Votes.of(self.annotations.items, self.annotations.values)

    @cached_property
    def agreement(self) -> FloatArray:
        """For each vote, one answer's mean similarity to its peers, or 0 if there are none."""
        others = self.annotations.answers_per_item[self.votes.groups] - 1
        return np.asarray((self._likeness @ self.votes.counts - 1) / np.maximum(others, 1))

    def compare(self, weights: FloatArray) -> Iterator[Comparison]:
        """Compares each answer with peers who count by a weight per worker, typically 1."""
        annotations, votes = self.annotations, self.votes
        per_vote = votes.sum_by_vote(weights[annotations.workers])
        per_item, alike = votes.sum_by_group(per_vote), self._likeness @ per_vote
        chance = self.chance(per_vote)
        for start in range(0, len(annotations), _BATCH):
            rows = slice(start, start + _BATCH)
            workers, chosen = annotations.workers[rows], votes.chosen[rows]
            own = weights[workers]
            others = per_item[annotations.items[rows]] - own + 1e-9
            evidence = (others > 1e-6) * others / (others + 1)
            yield Comparison(workers, (alike[chosen] - own) / others, chance[chosen], evidence)

    def chance(self, per_vote: FloatArray) -> FloatArray:
        """For each vote, its mean similarity to all votes, which have the given weights."""
        labels, likeness = self._at_large
        weights = labels.sum_by_vote(per_vote)
        return np.asarray(likeness @ weights / (weights.sum() or 1))[labels.chosen]

    @cached_property
    def _likeness(self) -> Any:
        return self.votes.likeness(self.votes, _MAX_LABELS_COMPARED)

    @cached_property
    def _at_large(self) -> tuple[Votes, Any]:
        labels = Votes.of(np.zeros(len(self.votes), dtype=np.int64), self.votes.values)
        return labels, labels.likeness(labels)
