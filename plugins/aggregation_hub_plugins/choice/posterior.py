"""Arithmetic on posteriors: tables with a row per item and a column per label."""

from typing import Any

import numpy as np

from aggregation_hub import Annotations, Choices, FloatArray, IntArray, Shape

MIN_LOG_RATIO = -60
"""The floor for a score less the best one. Lower, 32 bits would meet slow denormal numbers."""

_LARGE_QUESTION = 100_000
"""In answers."""


def working_precision(shape: Shape) -> Any:
    """32 bits for large questions, where they halve the time, and 64 for the rest."""
    return np.float32 if shape.answer_count >= _LARGE_QUESTION else np.float64


def at_least(floor: float, values: FloatArray) -> FloatArray:
    """Raises the values to a floor, in place, three times as fast as `np.maximum` does."""
    return values.clip(floor, np.inf, out=values)


def softmax(scores: FloatArray, log_prior: FloatArray | None = None) -> FloatArray:
    """Turns each row of log-likelihoods into probabilities."""
    # numpy reduces along a short last axis slowly, so the work is done on the transpose. That
    # makes this over twice as fast as scipy.special.softmax, on 100,000 items with 4 labels.
    by_label = np.array(scores.T, order="C")
    if log_prior is not None:
        by_label += log_prior[:, None]
    return np.ascontiguousarray(softmax_in_columns(by_label).T)


def softmax_in_columns(scores: FloatArray) -> FloatArray:
    """Turns each column of log-likelihoods into probabilities, in place."""
    scores -= scores.max(axis=0)
    np.exp(at_least(MIN_LOG_RATIO, scores), out=scores)
    scores /= scores.sum(axis=0)
    return scores


def vote_counts(block: Annotations[Choices], per_answer: FloatArray | None = None) -> FloatArray:
    """The number of votes, or their weight, for each label of each item."""
    width = len(block.values.labels)
    counts = np.bincount(
        block.items * width + block.values.codes, per_answer, block.item_count * width
    )
    return np.asarray(counts, dtype=float).reshape(-1, width)


def vote_shares(block: Annotations[Choices]) -> FloatArray:
    """Each label's share of each item's votes."""
    return vote_counts(block) / block.answers_per_item[:, None]


def with_gold(posterior: FloatArray, block: Annotations[Choices]) -> FloatArray:
    """Makes the gold items certain, in place."""
    posterior[block.known.items] = 0
    posterior[block.known.items, block.known.values.codes] = 1
    return posterior


def incidence(
    block: Annotations[Choices], columns: IntArray, width: int, dtype: Any = float
) -> Any:
    """A sparse table with a row per item, and a 1 in the given column for each of its answers."""
    from scipy import sparse

    ones = np.ones(len(block), dtype)
    layout = (ones, columns.astype(np.int32), block.offsets.astype(np.int32))
    return sparse.csr_array(layout, shape=(block.item_count, width))
