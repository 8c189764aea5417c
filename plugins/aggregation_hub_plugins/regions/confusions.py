"""The label of each span or box, from which labels each worker tends to confuse."""

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.regions.marks import expand
from aggregation_hub_plugins.regions.rivals import TOLERANCE, Verdict, weigh_rivals

_PRIOR_VOTES = 10.0
"""Each row of a confusion matrix starts with this many votes from the simpler model."""


def weigh_labels(
    things: IntArray,
    labels: IntArray,
    workers: IntArray,
    known: FloatArray,
    *,
    worker_count: int,
    max_iterations: int,
) -> Verdict:
    """Like `weigh_rivals`, but then refined by the EM of Dawid and Skene (1979).

    Only the labels that a thing was given compete, so the cost does not grow with the number of
    labels. The chance that none of them is right stays as `weigh_rivals` found it.
    """
    others = int(labels.max(initial=0))
    simple = weigh_rivals(
        things,
        labels,
        workers,
        known,
        voter_count=worker_count,
        wrong_options=others,
        max_iterations=max_iterations,
    )
    if not others:
        return simple
    width = others + 1
    cells, first, chosen = np.unique(
        things * width + labels, return_index=True, return_inverse=True
    )
    thing_of, label_of = np.divmod(cells, width)
    offsets = np.searchsorted(thing_of, np.arange(things.max() + 2))
    # Each vote is paired with each label that its thing may truly have.
    votes, candidates = expand(offsets, things)
    true, given, voters = label_of[candidates], labels[votes], workers[votes]
    right, accuracy = true == given, simple.accuracy[voters]
    crowd_cells, rows = _numbered(true * width + given), _numbered(voters * width + true)
    own_cells = _numbered(rows * width + given)
    known, chances = known[first], simple.chances[first]
    checked = ((np.bincount(things)[thing_of] > 1) | ~np.isnan(known))[candidates]
    any_right = np.bincount(thing_of, chances)[thing_of]
    for _ in range(max_iterations):
        settled = np.where(np.isnan(known), chances, known)
        counts = settled[candidates] * checked
        slips = _smoothed(counts * ~right, crowd_cells, true, 1 / others)
        expected = np.where(right, accuracy, (1 - accuracy) * slips)
        scores = np.bincount(candidates, np.log(_smoothed(counts, own_cells, rows, expected)))
        scores += np.log(np.bincount(label_of, settled) + _PRIOR_VOTES)[label_of]
        support = np.exp(scores - np.maximum.reduceat(scores, offsets[:-1])[thing_of])
        previous, chances = chances, any_right * support / np.bincount(thing_of, support)[thing_of]
        if converged := bool(np.abs(chances - previous).mean() <= TOLERANCE):
            break
    return Verdict(chances[chosen], simple.accuracy, converged and simple.converged)


def _numbered(keys: IntArray) -> IntArray:
    return np.unique(keys, return_inverse=True)[1]


def _smoothed(
    counts: FloatArray, cells: IntArray, rows: IntArray, expected: FloatArray | float
) -> FloatArray:
    """For each count, its cell's share of its row, drawn toward the expected share."""
    in_cell, in_row = np.bincount(cells, counts)[cells], np.bincount(rows, counts)[rows]
    return np.asarray((in_cell + _PRIOR_VOTES * expected) / (in_row + _PRIOR_VOTES))
