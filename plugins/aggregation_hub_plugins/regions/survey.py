"""Every chance that a worker had to mark something, whether or not they took it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aggregation_hub import BoolArray, FloatArray, IntArray
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.regions.marks import Proposals

_ROOM = 100
"""Places per proposal where things can be drawn freely: inventions then rarely coincide."""


@dataclass(frozen=True, eq=False)
class Survey:
    """Every look that an answer had at a proposal, and a count of the places that none marked."""

    proposals: Proposals[Any]
    classes: IntArray
    """For each proposal, its class."""
    looked_at: IntArray
    """For each look, its proposal."""
    lookers: IntArray
    """For each look, its worker."""
    seen: BoolArray
    """For each look, whether it ended in a mark."""
    sizes: IntArray
    """Each number of answers that some item has."""
    size_of_item: IntArray
    """For each item, the position of its number of answers in `sizes`."""
    unmarked: FloatArray
    """Places without a proposal, by the size of their item and by class."""

    @classmethod
    def of(cls, proposals: Proposals[Any], classes: IntArray, drawn_freely: bool) -> Self:
        """The survey of these proposals. The arguments are as for `detect`."""
        annotations, items, marked = proposals.annotations, proposals.items, proposals.marked
        looked_at, answers = expand(annotations.offsets, items)
        # A proposal's looks are its item's answers in order, so a mark's answer locates its look.
        first_look = np.searchsorted(looked_at, marked)
        seen = np.zeros(len(answers), dtype=bool)
        seen[first_look + proposals.answers - answers[first_look]] = True
        sizes, size_of_item = np.unique(annotations.answers_per_item, return_inverse=True)
        taken = np.zeros((len(sizes), classes.max() + 1))
        np.add.at(taken, (size_of_item[items], classes), 1)
        proposals_per_item = np.maximum(taken.sum(axis=0) / annotations.item_count, 1)
        places_per_item = _ROOM * proposals_per_item if drawn_freely else 1
        unmarked = (np.bincount(size_of_item)[:, None] * places_per_item - taken).clip(0)
        workers = annotations.workers[answers]
        return cls(proposals, classes, looked_at, workers, seen, sizes, size_of_item, unmarked)

    def by_class(self, per_proposal: FloatArray | None) -> FloatArray:
        """For each class, the sum over its proposals, or else their number."""
        return np.asarray(np.bincount(self.classes, per_proposal), dtype=float)

    def by_proposal(self, per_look: FloatArray) -> FloatArray:
        """For each proposal, the sum over its looks."""
        return np.asarray(np.bincount(self.looked_at, per_look), dtype=float)

    def by_worker(self, per_look: FloatArray, per_size: FloatArray | None = None) -> FloatArray:
        """Adds up over each worker's looks, and over their part of a sum for each size of item."""
        annotations = self.proposals.annotations
        sums = np.bincount(self.lookers, per_look, annotations.worker_count)
        if per_size is not None:
            per_item = (per_size / np.bincount(self.size_of_item))[self.size_of_item]
            return np.asarray(sums + annotations.sum_by_worker(per_item[annotations.items]))
        return np.asarray(sums, dtype=float)
