"""How each answer compares with the other answers to its item, and with answers at large."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.votes import Votes

_MAX_LABELS_COMPARED = 32


class Comparison(NamedTuple):
    """Three numbers for each answer, none of which depends on a consensus."""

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

    def compare(self, weights: FloatArray) -> Comparison:
        """Compares each answer with peers who count by a weight per worker, typically 1."""
        annotations, votes = self.annotations, self.votes
        own = weights[annotations.workers]
        per_vote = votes.sum_by_vote(own)
        others = votes.sum_by_group(per_vote)[annotations.items] - own + 1e-9
        agreement = ((self._likeness @ per_vote)[votes.chosen] - own) / others
        evidence = np.where(others > 1e-6, others / (others + 1), 0)
        return Comparison(agreement, self.chance(per_vote)[votes.chosen], evidence)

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
        labels = Votes.of(np.zeros_like(self.votes.groups), self.votes.values)
        return labels, labels.likeness(labels)
