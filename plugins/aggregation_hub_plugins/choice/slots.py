"""A few slots for each item, each holding a label that the item may turn out to have.

With few labels, every item has a slot for each. With many, an item has slots for its most voted
labels, and one more for all the others together, so no table of items by labels is ever made.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    BoolArray,
    Choices,
    Consensus,
    FloatArray,
    Gold,
    IntArray,
)
from aggregation_hub_plugins.choice.tally import Tally

MAX_SLOTS = 12
"""Time and memory grow with this. Few items are given more different labels."""


@dataclass(frozen=True, eq=False)
class Slots:
    """Tables over slots have a row per slot and a column per item, which numpy reduces fastest."""

    block: Annotations[Choices]
    labels: IntArray
    """Slots by items: a label's code. The number of labels stands for "another", or for none."""
    chosen: IntArray
    """For each answer, its slot."""

    @classmethod
    def of(cls, block: Annotations[Choices]) -> Self:
        count = len(block.values.labels)
        if count <= MAX_SLOTS:
            every = np.broadcast_to(np.arange(count)[:, None], (count, block.item_count))
            return cls(block, every, block.values.codes)
        tally = Tally.of(block)
        by_votes = np.lexsort((-tally.votes(), tally.items))
        rank = np.empty_like(by_votes)
        rank[by_votes] = np.arange(len(rank)) - tally.starts[tally.items]
        others = min(int(rank.max()) + 1, MAX_SLOTS - 1)
        labels = np.full((others + 1, block.item_count), count)
        fits = rank < others
        labels[rank[fits], tally.items[fits]] = tally.codes[fits]
        return cls(block, labels, np.minimum(rank, others)[tally.chosen])

    @property
    def label_count(self) -> int:
        return len(self.block.values.labels)

    @property
    def complete(self) -> bool:
        """Whether every label has a slot. If not, the last slot is that of all the others."""
        return self.label_count <= MAX_SLOTS

    def votes(self, per_answer: FloatArray | None = None) -> FloatArray:
        """For each slot of each item, the weight of its answers, or else their number."""
        cells = self.chosen * self.block.item_count + self.block.items
        votes = np.bincount(cells, per_answer, self.labels.size)
        return np.asarray(votes, dtype=float).reshape(self.labels.shape)

    def spread(self, shares: FloatArray) -> FloatArray:
        """Slots by items: the share of each slot's label, or of all the labels without a slot."""
        spread = np.append(shares, shares.dtype.type(0))[self.labels]
        if not self.complete:
            spread[-1] = (1 - spread.sum(axis=0)).clip(1e-3)
        return spread

    def holding(self, gold: Gold[Choices]) -> BoolArray:
        """Slots by gold items: which slot the gold label falls in."""
        holds: BoolArray = self.labels[:, gold.items] == gold.values.codes
        holds[-1] |= ~holds.any(axis=0)
        return holds

    def with_gold(self, posterior: FloatArray) -> FloatArray:
        """The same posterior, but certain on the gold items."""
        gold = self.block.known
        if not len(gold):
            return posterior
        posterior = posterior.copy()
        posterior[:, gold.items] = self.holding(gold)
        return posterior

    def decide(
        self,
        posterior: FloatArray,
        weights: FloatArray,
        tolerance: float = TIE_TOLERANCE,
        **more: Any,
    ) -> Consensus[Choices]:
        """Each item's likeliest label. A tie is flagged, and goes to the first label."""
        named = np.where(self.labels < self.label_count, posterior, -1)
        best = named.max(axis=0)
        leads = named >= best - tolerance
        return Consensus(
            values=self.block.values.with_codes(
                np.where(leads, self.labels, self.label_count).min(axis=0)
            ),
            confidence=np.minimum(best, 1),
            tied=leads.sum(axis=0) > 1,
            weights=weights,
            probabilities=np.ascontiguousarray(posterior.T, dtype=float) if self.complete else None,
            **more,
        )
