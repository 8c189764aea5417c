"""Every chance that a worker had to mark something, whether or not they took it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from aggregation_hub import Blocks, BoolArray, FloatArray, InputError, IntArray, quoted
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.regions.blockwise import encode, numbering
from aggregation_hub_plugins.regions.marks import Proposals

_ROOM = 100
"""Places per proposal where things can be drawn freely: inventions then rarely coincide."""
_MOST_LOOKS = 50_000_000
"""On one item. This many take about 3 GB."""


class Candidates(NamedTuple):
    """A block's proposals, of which it is to be found out which are real."""

    proposals: Proposals[Any]
    classes: Sequence[Any]
    """For each proposal, the name of its class."""
    known: FloatArray
    """For each proposal, 1 or 0 where gold tells whether it is real, and otherwise NaN."""


@dataclass(frozen=True, eq=False)
class Census:
    """The places of the whole question, by class and by the size of their item."""

    sizes: IntArray
    """Each number of answers that some item has."""
    items: IntArray
    """For each size, the number of its items."""
    proposed: FloatArray
    """For each class, the number of its proposals."""
    unmarked: FloatArray
    """Places without a proposal, by size and by class."""


@dataclass(frozen=True, eq=False)
class Survey:
    """Every look that one of a block's answers had at a proposal."""

    census: Census
    proposals: Proposals[Any]
    classes: IntArray
    """For each proposal, its class."""
    known: FloatArray
    looked_at: IntArray
    """For each look, its proposal."""
    lookers: IntArray
    """For each look, its worker."""
    seen: BoolArray
    """For each look, whether it ended in a mark."""
    size_of_item: IntArray
    """For each item, the position of its number of answers in the census's `sizes`."""

    @classmethod
    def of(cls, candidates: Candidates, census: Census, code_of: Mapping[Any, int]) -> Self:
        proposals, classes, known = candidates
        annotations = proposals.annotations
        _refuse_too_many_looks(proposals)
        looked_at, answers = expand(annotations.offsets, proposals.items)
        # A proposal's looks are its item's answers in order, so a mark's answer locates its look.
        first_look = np.searchsorted(looked_at, proposals.marked)
        seen = np.zeros(len(answers), dtype=bool)
        seen[first_look + proposals.answers - answers[first_look]] = True
        return cls(
            census,
            proposals,
            encode(classes, code_of),
            known,
            looked_at,
            annotations.workers[answers],
            seen,
            np.searchsorted(census.sizes, annotations.answers_per_item),
        )

    def by_class(self, per_proposal: FloatArray) -> FloatArray:
        """For each class, the sum over its proposals."""
        sums = np.bincount(self.classes, per_proposal, len(self.census.proposed))
        return np.asarray(sums, dtype=float)

    def by_proposal(self, per_look: FloatArray) -> FloatArray:
        """For each proposal, the sum over its looks."""
        return np.asarray(np.bincount(self.looked_at, per_look), dtype=float)

    def by_worker(self, per_look: FloatArray, per_size: FloatArray | None = None) -> FloatArray:
        """Adds up over each worker's looks, and over their part of a sum for each size of item."""
        annotations = self.proposals.annotations
        sums = np.bincount(self.lookers, per_look, annotations.worker_count)
        if per_size is not None:
            per_item = (per_size / self.census.items)[self.size_of_item]
            return np.asarray(sums + annotations.sum_by_worker(per_item[annotations.items]))
        return np.asarray(sums, dtype=float)


def take_census(blocks: Blocks[Candidates], drawn_freely: bool) -> tuple[Census, Blocks[Survey]]:
    """The census of all blocks, and each block's survey. `drawn_freely` is as for `detect`."""
    items_by_size, proposals_by_size_and_class = blocks.sum(_count)
    row_of = numbering(items_by_size)
    code_of = numbering(name for _, name in proposals_by_size_and_class)
    items = np.array([items_by_size[size] for size in row_of])
    taken = np.zeros((len(row_of), len(code_of)))
    for (size, name), count in proposals_by_size_and_class.items():
        taken[row_of[size], code_of[name]] = count
    proposed = taken.sum(axis=0)
    places_per_item = _ROOM * np.maximum(proposed / items.sum(), 1) if drawn_freely else 1
    unmarked = (items[:, None] * places_per_item - taken).clip(0)
    census = Census(np.array(list(row_of)), items, proposed, unmarked)
    return census, blocks.map(Survey.of, census, code_of)


def _refuse_too_many_looks(proposals: Proposals[Any]) -> None:
    annotations = proposals.annotations
    looks = annotations.answers_per_item * np.diff(proposals.offsets)
    if looks.max() > _MOST_LOOKS:
        raise InputError(
            f"on item {quoted(annotations.item_ids[int(looks.argmax())])}, the answers times the "
            f"different things that they mark come to {looks.max():,}, and the limit is "
            f"{_MOST_LOOKS:,}. Split the item into several, or use the method majority."
        )


def _count(candidates: Candidates) -> tuple[Counter[int], Counter[tuple[int, Any]]]:
    sizes = candidates.proposals.annotations.answers_per_item
    size_of_proposal = sizes[candidates.proposals.items].tolist()
    return Counter(sizes.tolist()), Counter(zip(size_of_proposal, candidates.classes, strict=True))
