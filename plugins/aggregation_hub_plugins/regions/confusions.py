"""The label of each region, from which labels each worker tends to confuse."""

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub.provisional import expand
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
    # A candidate is a label that some worker gave a thing.
    width = others + 1
    cells, first_vote, candidate_of_vote = np.unique(
        things * width + labels, return_index=True, return_inverse=True
    )
    thing_of, label_of = np.divmod(cells, width)
    offsets = np.searchsorted(thing_of, np.arange(things.max() + 2))
    known, chances = known[first_vote], simple.chances[first_vote]
    any_right = np.bincount(thing_of, chances)[thing_of]

    # Each vote is paired with each label that its thing may truly have.
    votes, candidates = expand(offsets, things)
    confusions = _Confusions(label_of[candidates], labels[votes], workers[votes], width)
    checked = ((np.bincount(things)[thing_of] > 1) | ~np.isnan(known))[candidates]
    accuracy = simple.accuracy[workers[votes]]
    for _ in range(max_iterations):
        settled = np.where(np.isnan(known), chances, known)
        likelihoods = confusions.likelihoods(settled[candidates] * checked, accuracy)
        log_priors = np.log(np.bincount(label_of, settled) + _PRIOR_VOTES)[label_of]
        scores = np.bincount(candidates, np.log(likelihoods)) + log_priors
        support = np.exp(scores - np.maximum.reduceat(scores, offsets[:-1])[thing_of])
        previous, chances = chances, any_right * support / np.bincount(thing_of, support)[thing_of]
        if converged := bool(np.abs(chances - previous).mean() <= TOLERANCE):
            break
    return Verdict(chances[candidate_of_vote], simple.accuracy, converged and simple.converged)


class _Confusions:
    """The cells of the workers' confusion matrices that are in use, as a list of entries."""

    def __init__(self, true: IntArray, given: IntArray, workers: IntArray, labels: int) -> None:
        self.true, self.is_right, self.wrong_labels = true, true == given, labels - 1
        self.crowd_cells = _numbered(true * labels + given)
        self.own_rows = _numbered(workers * labels + true)
        self.own_cells = _numbered(self.own_rows * labels + given)

    def likelihoods(self, counts: FloatArray, accuracy: FloatArray) -> FloatArray:
        """For each entry, the chance that its worker gives that label for that true one.

        A worker's matrix is drawn toward their accuracy, with mistakes spread as the crowd's are.
        """
        mistakes = counts * ~self.is_right
        slips = _smoothed(mistakes, self.crowd_cells, self.true, 1 / self.wrong_labels)
        expected = np.where(self.is_right, accuracy, (1 - accuracy) * slips)
        return _smoothed(counts, self.own_cells, self.own_rows, expected)


def _numbered(keys: IntArray) -> IntArray:
    """Each key's rank among the distinct ones."""
    return np.unique(keys, return_inverse=True)[1]


def _smoothed(
    counts: FloatArray, cells: IntArray, rows: IntArray, expected: FloatArray | float
) -> FloatArray:
    """For each count, its cell's share of its row, drawn toward the expected share."""
    in_cell, in_row = np.bincount(cells, counts)[cells], np.bincount(rows, counts)[rows]
    return np.asarray((in_cell + _PRIOR_VOTES * expected) / (in_row + _PRIOR_VOTES))
