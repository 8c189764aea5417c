"""The similarities among the votes of each group, sampled where there are too many to compare."""

from typing import Any

import numpy as np
import scipy

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model import Values
from aggregation_hub.quality.evidence.votes import Votes

_COMPARISON_BUDGET = 12_000
"""In comparisons of short labels: every pair of about 100."""
_MIN_SAMPLE = 2
"""The fewest answers that a vote is compared with, however far the budget is overrun."""
_COMMON = 4
"""A label gets one share of the budget for each this many times the usual number of answers."""
_COSTLY = 8
"""From this mean cost of a comparison, labels are long: some 30 regions, or 300 words."""
_SAMPLE_IF_COSTLY = 10
"""The most answers that a long label is compared with. Each has many parts, and tells much."""
_MOST_STOOD_FOR = 16
"""However long the labels are, at least one in this many is compared."""
_COMPARISONS_PER_BATCH = 1 << 20
"""Bounds the memory of the temporary arrays."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2
"""The fractional parts of its multiples spread evenly between 0 and 1."""


def similarity_matrix(votes: Votes, others: Votes, limit: int | None = None) -> Any:
    """A sparse matrix of `votes` by `others`, with the similarity of each two in the same group.

    `matrix @ others.counts` is then each vote's total similarity to its group's answers. Where a
    group of `others` has over `limit` votes, a weighted sample of `limit` answers stands for it,
    and that total is an estimate. By default, `limit` shares a fixed budget among the votes, and
    where the labels are too long even for that, one of them stands in for a few of its length.
    """
    same_label = _same_label(votes, others)
    if votes.values.right_or_wrong:
        return same_label
    costs = _costs(votes.values)
    stand_ins = np.arange(len(votes))
    if limit is None:
        limits = _affordable_sample(votes, costs.mean()) * _shares_of_budget(votes)
        stand_ins = _stand_ins(votes, costs)
    else:
        is_costly = votes.sum_by_group(costs) >= _COSTLY * votes.votes_per_group
        limits = np.where(is_costly, min(limit, _SAMPLE_IF_COSTLY), limit)[votes.groups]
    parts = [
        _different_labels(votes, stand_ins, others, batch, limits[batch])
        for batch in _batches(votes, others, limits)
    ]
    return same_label + scipy.sparse.vstack(parts, format="csr")


def _costs(values: Values[Any]) -> FloatArray:
    """For each row, what it costs to compare its label."""
    return np.fromiter(map(values.comparison_cost, values.labels), float)[values.codes]


def _affordable_sample(votes: Votes, cost: float) -> int:
    """How many others each vote can be compared with."""
    label_count, budget = len(votes.values.labels), int(_COMPARISON_BUDGET / cost)
    if label_count**2 <= budget:
        return label_count
    return max(_MIN_SAMPLE, budget // len(votes))


def _shares_of_budget(votes: Votes) -> IntArray:
    """1 for most votes, and more for a common label, whose error would count for many answers."""
    return np.maximum(votes.counts // int(_COMMON * votes.counts.mean()), 1)


def _stand_ins(votes: Votes, costs: FloatArray) -> IntArray:
    """For each vote, the vote that is compared in its place, which is often itself.

    Each group's votes are put in order of cost and cut into runs. The middle one stands for a run.
    """
    overrun = _MIN_SAMPLE * costs.sum() / _COMPARISON_BUDGET
    run_length = int(min(overrun, costs.mean() / _COSTLY, _MOST_STOOD_FOR))
    if run_length <= 1:
        return np.arange(len(votes))
    order = np.lexsort((costs, votes.groups))
    first, stop = votes.starts[votes.groups], votes.starts[votes.groups + 1]
    run_start = first + (np.arange(len(votes)) - first) // run_length * run_length
    middle = (run_start + np.minimum(run_start + run_length, stop)) // 2
    stand_ins = np.empty_like(order)
    stand_ins[order] = order[middle]
    return stand_ins


def _batches(votes: Votes, others: Votes, limits: IntArray) -> list[IntArray]:
    """The positions of the votes, cut into runs with about equal numbers of comparisons."""
    comparisons = np.cumsum(np.minimum(others.votes_per_group[votes.groups], limits))
    bounds = np.arange(_COMPARISONS_PER_BATCH, comparisons[-1], _COMPARISONS_PER_BATCH)
    return np.split(np.arange(len(votes)), np.searchsorted(comparisons, bounds))


def _same_label(votes: Votes, others: Votes) -> Any:
    """The matrix's entries for equal labels, which are 1 and are never sampled."""
    if others is votes:
        return scipy.sparse.eye_array(len(votes), format="csr")
    label_count = len(votes.values.labels)
    keys = votes.groups * label_count + votes.values.codes
    other_keys = others.groups * label_count + others.values.codes
    _, rows, columns = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    return scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(votes), len(others)))


def _different_labels(
    votes: Votes, stand_ins: IntArray, others: Votes, batch: IntArray, limits: IntArray
) -> Any:
    """The matrix's rows for the votes in `batch`, with 0 where the labels are equal."""
    groups = votes.groups[batch]
    row_lengths = np.minimum(others.votes_per_group[groups], limits)
    row_starts = np.concatenate([[0], np.cumsum(row_lengths)])

    # From here on, arrays have an entry for each comparison.
    own_codes = np.repeat(votes.values.codes[batch], row_lengths)
    codes = np.repeat(votes.values.codes[stand_ins[batch]], row_lengths)
    turns = np.arange(len(codes)) - np.repeat(row_starts[:-1], row_lengths)
    partners = np.repeat(others.starts[groups], row_lengths) + turns
    weights = np.ones(len(codes))

    crowded = others.votes_per_group[groups] > limits
    sampled = np.repeat(crowded, row_lengths)
    # Each label starts its sample elsewhere, so that the errors of small samples cancel out.
    ranks, sizes = (stand_ins[batch] - votes.starts[groups])[crowded], limits[crowded]
    steps = turns[sampled] + np.repeat(ranks * _GOLDEN_RATIO % 1, sizes)
    partners[sampled], weights[sampled] = _systematic_sample(
        others, np.repeat(groups[crowded], sizes), steps, np.repeat(sizes, sizes)
    )

    partner_codes = others.values.codes[partners]
    weights[own_codes == partner_codes] = 0
    entries = weights * _similarity_if_different(votes.values, codes, partner_codes)
    layout = (entries, partners.astype(np.int32), row_starts.astype(np.int32))
    return scipy.sparse.csr_array(layout, shape=(len(batch), len(others)))


def _systematic_sample(
    votes: Votes, groups: IntArray, steps: FloatArray, sample_size: IntArray
) -> tuple[IntArray, FloatArray]:
    """For each draw, the vote that it hits, and the weight that makes the sample unbiased.

    A group's answers are laid out in a row of `sample_size` equal steps, and a draw takes the
    answer that lies `steps` along it.
    """
    first_answer = votes.answers_before[votes.starts[groups]]
    spacing = (votes.answers_before[votes.starts[groups + 1]] - first_answer) / sample_size
    answers = first_answer + (steps * spacing).astype(int)
    drawn = np.searchsorted(votes.answers_before, answers, side="right") - 1
    return drawn, spacing / votes.counts[drawn]


def _similarity_if_different(values: Values[Any], one: IntArray, other: IntArray) -> FloatArray:
    """The similarity of each two codes' labels, or 0 where the codes are equal."""
    different = one != other
    # With the lower code first, a kind that compares each distinct pair once has half as many.
    lower = values.with_codes(np.minimum(one, other)[different])
    higher = values.with_codes(np.maximum(one, other)[different])
    similarity = np.zeros(len(one))
    similarity[different] = lower.similarity(higher)
    return similarity
