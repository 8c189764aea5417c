"""Finds each item's medoid: the answer that is most like the item's answers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    Blocks,
    Consensus,
    FloatArray,
    InputError,
    IntArray,
)
from aggregation_hub.provisional import expand

CROWDED = 100
"""An item with more different answers than this counts toward `MAX_COMPARISONS`."""
MAX_COMPARISONS = 50_000_000
"""Each is held in memory and may be a call of the kind's `compare`, so more would take too long."""


@dataclass(frozen=True)
class Candidates:
    """The distinct labels given to each item, sorted by item and label, and how alike they are."""

    block: Annotations[Any]
    items: IntArray
    codes: IntArray
    of_answer: IntArray
    """For each answer, the candidate that it gave."""
    similarity: csr_array
    """Candidates by candidates, filled in only within an item."""

    @classmethod
    def of(cls, block: Annotations[Any]) -> Self:
        values = block.values
        distinct, of_answer = np.unique(_keys(block), return_inverse=True)
        items, codes = np.divmod(distinct, len(values.labels))
        one, other = _pairs_within(items)
        scores = values.with_codes(codes[one]).similarity(values.with_codes(codes[other]))
        similarity = csr_array((scores, (one, other)), shape=(len(items), len(items)))
        return cls(block, items, codes, of_answer, similarity)

    def support(self, answer_weights: FloatArray) -> FloatArray:
        """For each candidate, the weighted sum of its similarity to its item's answers."""
        return np.asarray(self.similarity @ np.bincount(self.of_answer, answer_weights))

    def medoids(self, weights: FloatArray) -> Consensus[Any]:
        """The best supported candidate of each item, given a weight for each worker.

        A tie goes to the label that sorts first. The confidence is the answers' mean similarity.
        """
        answer_weights = weights[self.block.workers]
        total_weights = self.block.sum_by_item(answer_weights)
        agreement = self.support(answer_weights) / total_weights[self.items]
        best = np.maximum.reduceat(agreement, _starts(self.items))
        leaders = np.flatnonzero(agreement >= best[self.items] - TIE_TOLERANCE)
        winners = leaders[_starts(self.items[leaders])]
        labels = self.block.values.with_codes(self.codes[winners])
        return Consensus(labels, best.clip(0, 1), np.bincount(self.items[leaders]) > 1, weights)


def find_candidates(blocks: Blocks[Annotations[Any]]) -> Blocks[Candidates]:
    """Each block's candidates, unless comparing them would cost far more than reading them did."""
    if (count := blocks.sum(_comparisons_on_crowded_items)) > MAX_COMPARISONS:
        raise InputError(
            f"comparing the answers on items with over {CROWDED} different ones takes {count:,} "
            f"comparisons, and the limit is {MAX_COMPARISONS:,}. Aggregate the items in batches, "
            "or give the kind its own method."
        )
    return blocks.map(Candidates.of)


def _comparisons_on_crowded_items(block: Annotations[Any]) -> int:
    keys = _keys(block)[block.answers_per_item[block.items] > CROWDED]
    sizes = np.bincount(np.unique(keys) // len(block.values.labels))
    return int((sizes[sizes > CROWDED] ** 2).sum())


def _keys(block: Annotations[Any]) -> IntArray:
    """For each answer, a number for its item and its label."""
    return np.asarray(block.items * len(block.values.labels) + block.values.codes)


def _starts(items: IntArray) -> IntArray:
    """Where each item begins in a sorted array of items."""
    return np.flatnonzero(np.diff(items, prepend=-1))


def _pairs_within(items: IntArray) -> tuple[IntArray, IntArray]:
    """Every ordered pair of positions that have the same item, each position with itself too."""
    return expand(np.append(_starts(items), len(items)), items)
