"""The sufficient statistics of a posterior. Those of the blocks add up to those of the whole."""

from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import FloatArray
from aggregation_hub_plugins.choice.deepagg_plus.layout import Layout, matrix_side

_CORRELATION_SHRINKAGE = 3
"""Added to a correlation's denominator, so that two workers who share few items get about 0."""


class Sums(NamedTuple):
    """Expected counts under the posterior."""

    right: FloatArray
    """By worker: right answers."""
    wrong_with_others: FloatArray
    """By worker: wrong answers, each weighted by the share of the item's others who gave it too."""
    ease: FloatArray
    """By worker: the posterior's confidence, summed over the items that they answered."""
    items: FloatArray
    """By label: items whose true label it is."""
    with_opinion: FloatArray
    """The second opinion's dot products with 1, with the posterior, and with the vote shares."""
    confusion: FloatArray
    """By worker, true label and label given, flattened. Empty if there is no room for it."""
    pairs: FloatArray
    """By slot and each two regulars, three counts of items: those that both answered, those of
    them that the first got right, and those that both got right."""


def sum_block(layout: Layout, posterior: FloatArray) -> Sums:
    """One block's part of the sums."""
    block, side = layout.block, matrix_side(layout.slots.label_count)
    right = posterior.take(layout.own)
    confusion: Any = np.empty(0)
    if layout.cells is not None:
        at_answers = posterior.take(block.items, axis=1).ravel()
        confusion = np.bincount(layout.cells.ravel(), at_answers, block.worker_count * side**2)
    opinion = layout.opinion
    with_opinion = [opinion.sum(), np.vdot(opinion, posterior), np.vdot(opinion, layout.shares)]
    return Sums(
        right=block.sum_by_worker(right),
        wrong_with_others=block.sum_by_worker((1 - right) * layout.agreement),
        ease=block.sum_by_worker(posterior.max(axis=0)[block.items]),
        items=np.bincount(layout.slots.labels.ravel(), posterior.ravel(), side).astype(float),
        with_opinion=np.array(with_opinion, float),
        confusion=confusion,
        pairs=_pair_sums(layout, posterior),
    )


def error_correlation(sums: Sums) -> FloatArray:
    """For each two regulars, the correlation of their being right, given the true label."""
    shared, right, both = sums.pairs
    shared = shared + 1e-6  # Two regulars may share no item.
    covariance = (both - right * right.transpose(0, 2, 1) / shared).sum(axis=0)
    variance = (right - right**2 / shared).sum(axis=0).clip(0)
    correlation: FloatArray = covariance / (np.sqrt(variance * variance.T) + _CORRELATION_SHRINKAGE)
    np.fill_diagonal(correlation, 0)
    return correlation


def _pair_sums(layout: Layout, posterior: FloatArray) -> FloatArray:
    """`Sums.pairs` for one block.

    The counts are kept apart by true label, or two independent workers who are both weak on one
    class would look correlated. Where slots hold different labels on each item, they are pooled.
    """
    count, (rows, seats) = layout.regular_count, layout.regular_at
    slots, items = layout.slots, layout.block.items[layout.regular]
    sums = np.zeros((3, len(posterior) if slots.complete else 1, count, count))
    if not len(rows):
        return sums
    # Tables with a row for each shared item and a column for each regular.
    present = np.zeros((rows[-1] + 1, count), posterior.dtype)
    present[rows, seats] = 1
    chosen = np.full(present.shape, -1, np.int8)
    chosen[rows, seats] = slots.chosen[layout.regular]
    shared_items = items[np.flatnonzero(np.diff(rows, prepend=-1))]
    for slot, chance in enumerate(posterior[:, shared_items]):
        right = (chosen == slot).astype(posterior.dtype)
        weighted = right.T * chance
        stratum = slot if slots.complete else 0
        sums[:, stratum] += [(present.T * chance) @ present, weighted @ present, weighted @ right]
    return sums
