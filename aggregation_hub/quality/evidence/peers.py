"""How each answer compares with its peers: the other answers to the same item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence.similarities import similarity_matrix
from aggregation_hub.quality.evidence.votes import Votes

_MAX_LABELS_COMPARED = 32
"""An item with more distinct labels is sampled, so that its cost is not quadratic."""


@dataclass(frozen=True, eq=False)
class Peers:
    """The similarities among a question's answers, none of which depends on a consensus."""

    annotations: Annotations[Any]

    @cached_property
    def votes(self) -> Votes:
        """The answers, counted by item and label."""
        return Votes.of(self.annotations.items, self.annotations.values)

    @cached_property
    def agreement(self) -> FloatArray:
        """For each vote, one answer's mean similarity to its peers, or 0 if there are none."""
        peer_counts = self.annotations.answers_per_item[self.votes.groups] - 1
        without_itself = self.similarity_within_item(self.votes.counts) - 1
        return np.asarray(without_itself / np.maximum(peer_counts, 1))

    def similarity_within_item(self, vote_weights: FloatArray | IntArray) -> FloatArray:
        """For each vote, the weighted sum of its similarity to its item's votes, itself too."""
        return np.asarray(self._within_items @ vote_weights)

    @cached_property
    def _within_items(self) -> Any:
        return similarity_matrix(self.votes, self.votes, _MAX_LABELS_COMPARED)
