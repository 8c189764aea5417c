"""What stays the same from step to step: who answered what, indexed for quick sums."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aggregation_hub import (
    Annotations,
    Blocks,
    Choices,
    Consensus,
    Context,
    FloatArray,
    IntArray,
    Shape,
)
from aggregation_hub_plugins.choice.ebcc import EBCC, ClassesByEBCC
from aggregation_hub_plugins.choice.posterior import incidence
from aggregation_hub_plugins.choice.slots import MAX_SLOTS, Slots

MAX_CONFUSION_CELLS = 1 << 23
"""With more cells in all the workers' confusion matrices, the network does without them."""
REGULARS = 20
"""The regulars are at most this many of the busiest workers, whose errors are compared in pairs."""

_SECOND_OPINION = EBCC(subtypes=3, starts=1, max_iterations=12, tolerance=0)
"""A short fit of fixed length, as the network saw it in training."""
_QUICK_OPINION = ClassesByEBCC(subtypes=3, starts=1, max_iterations=12, tolerance=0.001)
"""The same, cut short when a step moves few answers between classes."""


class Census(NamedTuple):
    """Sums over all blocks that need no posterior. All but the last two are by worker."""

    answers: FloatArray
    overlapping: FloatArray
    """Answers on items that someone else answered too."""
    agreement: FloatArray
    """Summed over those answers, the share of the others who gave the same label."""
    on_gold: FloatArray
    right_on_gold: FloatArray
    said: FloatArray
    """Answers, by label."""
    log_overlap: float
    """The sum, over items, of the logarithm of the number of answers."""


@dataclass(frozen=True, eq=False)
class Layout:
    """One block. Tables have a row per slot, and a column per item or per answer."""

    slots: Slots
    own: IntArray
    """For each answer, the position of its slot in a flattened table of slots by items."""
    shares: FloatArray
    """Slots by items: the share of the votes."""
    agreement: FloatArray
    """For each answer, the share of the item's other answers that are the same."""
    opinion: FloatArray
    """Slots by items: EBCC's posterior, or 0 throughout if it was not consulted."""
    cells: NDArray[np.int32] | None
    """Slots by answers: the position of (worker, slot's label, label given) in the confusion
    matrices, if there is room for those."""
    regular: IntArray
    """The answers by regulars, on items that two or more of them answered."""
    regular_at: tuple[IntArray, IntArray]
    """For each of those, its position among such items, and its worker's among the regulars."""
    regular_count: int
    answers_of: Any
    """Sparse: items by answers."""

    @property
    def block(self) -> Annotations[Choices]:
        return self.slots.block

    def sum_by_item(self, table: FloatArray) -> FloatArray:
        """From slots by answers to slots by items, thrice as fast as `np.add.reduceat`."""
        return np.array([self.answers_of @ row for row in table])

    @classmethod
    def of(
        cls, parts: tuple[Slots, FloatArray], regulars: IntArray, with_confusion: bool, dtype: Any
    ) -> Self:
        slots, opinion = parts
        block, side = slots.block, matrix_side(slots.label_count)
        cells = None
        if with_confusion:
            rows = block.workers * side + slots.labels.take(block.items, axis=1)
            cells = (rows * side + block.values.codes).astype(np.int32)
        seat = np.full(block.worker_count, -1)
        seat[regulars] = np.arange(len(regulars))
        is_regular = seat[block.workers] >= 0
        shared = block.sum_by_item(is_regular) >= 2
        regular = np.flatnonzero(is_regular & shared[block.items])
        place_among_shared = np.cumsum(shared) - 1
        return cls(
            slots=slots,
            own=slots.chosen * block.item_count + block.items,
            shares=(slots.votes() / block.answers_per_item).astype(dtype),
            agreement=_agreement(slots).astype(dtype),
            opinion=np.ascontiguousarray(opinion, dtype),
            cells=cells,
            regular=regular,
            regular_at=(place_among_shared[block.items[regular]], seat[block.workers[regular]]),
            regular_count=len(regulars),
            answers_of=incidence(block, np.arange(len(block)), len(block), dtype),
        )


def matrix_side(labels: int) -> int:
    """With more labels than slots, matrices have one more row, for "another label"."""
    return labels + (labels > MAX_SLOTS)


def lay_out(
    blocks: Blocks[Annotations[Choices]],
    dtype: Any,
    *,
    consult: bool,
    max_cells: int = MAX_CONFUSION_CELLS,
    seat_ties: bool = False,
    stop_early: bool = False,
) -> tuple[Blocks[Layout], Census]:
    """Indexes each block, and takes the census of them all."""
    shape, slots = blocks.shape, blocks.map(Slots.of)
    census = slots.sum(_census)
    with_confusion = shape.worker_count * matrix_side(len(shape.labels)) ** 2 <= max_cells
    if consult and can_consult(shape, max_cells):
        method = _QUICK_OPINION if stop_early else _SECOND_OPINION
        opinions = method.aggregate_blocks(blocks, Context()).map(_by_slot)
    else:
        opinions = slots.map(lambda each: np.zeros(each.labels.shape, dtype))
    regulars = _regulars(census, seat_ties)
    return slots.zip(opinions).map(Layout.of, regulars, with_confusion, dtype), census


def _regulars(census: Census, seat_ties: bool) -> IntArray:
    """The busiest workers. Of equally busy ones, `seat_ties` takes those who agree most.

    Without it, a large panel who all answer everything has no regulars, as in release 0.1.0.
    """
    standing = census.answers
    if seat_ties:
        standing = standing + (census.agreement / (census.answers + 1)).round(9)
    # A cut by value, not by rank, so that names never decide between equal workers.
    cut = np.sort(standing)[-REGULARS - 1] if len(standing) > REGULARS else 0
    return np.flatnonzero(standing > cut)


def can_consult(shape: Shape, max_cells: int = MAX_CONFUSION_CELLS) -> bool:
    """Whether there are enough answers, and few enough labels, for EBCC to have an opinion."""
    cells = shape.worker_count * len(shape.labels) ** 2
    return 2 <= len(shape.labels) <= MAX_SLOTS and cells <= min(shape.answer_count, max_cells)


def _by_slot(consensus: Consensus[Choices]) -> FloatArray:
    assert consensus.probabilities is not None
    return consensus.probabilities.T


def _agreement(slots: Slots) -> FloatArray:
    block = slots.block
    same = slots.votes()[slots.chosen, block.items]
    return np.asarray((same - 1) / np.maximum(block.answers_per_item - 1, 1)[block.items])


def _census(slots: Slots) -> Census:
    block = slots.block
    gold = np.full(block.item_count, -1)
    gold[block.gold.items] = block.gold.values.codes
    return Census(
        answers=block.answers_per_worker.astype(float),
        overlapping=block.sum_by_worker(block.answers_per_item[block.items] > 1),
        agreement=block.sum_by_worker(_agreement(slots)),
        on_gold=block.sum_by_worker(gold[block.items] >= 0),
        right_on_gold=block.sum_by_worker(gold[block.items] == block.values.codes),
        said=np.bincount(block.values.codes, minlength=slots.label_count).astype(float),
        log_overlap=float(np.log(block.answers_per_item).sum()),
    )
