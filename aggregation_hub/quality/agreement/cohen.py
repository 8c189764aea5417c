"""Cohen's kappa between pairs of workers."""

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import TEXT_DTYPE, IntArray
from aggregation_hub.quality.agreement.coefficients import Disagreement, kappa
from aggregation_hub.quality.evidence import Classes, Evidence, WorkerPairs
from aggregation_hub.quality.intervals import Estimate

_COLUMNS = ["worker", "other", "label", "kappa", "low", "high", "items"]
_MAX_SLOW_MEETINGS = 10_000
"""The budget for kinds whose labels are nearly all distinct, and are compared one by one."""


def kappa_table(evidence: Evidence) -> pd.DataFrame:
    """A row per busy pair with an empty `label`, and then a row per pair and class.

    The kappa on whole labels is weighted by the kind's distance.
    """
    if evidence.annotations.values.one_class:
        pairs = evidence.pairs.busiest()
    else:
        pairs = evidence.pairs.busiest(_MAX_SLOW_MEETINGS)
    if not len(pairs):
        return pd.DataFrame(columns=_COLUMNS)

    cells = pairs.cells
    overall = kappa(
        Disagreement(cells.pairs, pairs.observed_distance, pairs.chance_distance, cells.counts)
    )
    class_pairs, classes, by_class = _kappa_by_class(pairs, evidence.classes)

    row_pairs = np.concatenate([np.arange(len(pairs)), class_pairs])
    row_labels = np.concatenate([np.zeros(len(pairs), dtype=int), classes + 1])
    value, low, high = np.hstack([overall, by_class])
    worker_ids = evidence.annotations.worker_ids
    return pd.DataFrame(
        {
            "worker": worker_ids[pairs.one[row_pairs]],
            "other": worker_ids[pairs.other[row_pairs]],
            "label": pd.Index(["", *evidence.classes.names], dtype=TEXT_DTYPE)[row_labels],
            "kappa": value,
            "low": low,
            "high": high,
            "items": pairs.counted[row_pairs],
        }
    )


def _kappa_by_class(pairs: WorkerPairs, classes: Classes) -> tuple[IntArray, IntArray, Estimate]:
    """Each pair and class that either worker used, and their kappa on whether an item has it."""
    cells = pairs.cells
    in_first, in_second = classes.indicators(cells.first), classes.indicators(cells.second)
    by_pair = scipy.sparse.csr_array((cells.counts, (cells.pairs, np.arange(len(cells.pairs)))))
    used_pairs, used_classes = (by_pair @ (in_first + in_second)).sorted_indices().nonzero()
    if not len(used_pairs):
        return used_pairs, used_classes, Estimate(*np.empty((3, 0)))
    first, second, both = (
        (by_pair @ indicators).sorted_indices()[used_pairs, used_classes]
        for indicators in (in_first, in_second, in_first.multiply(in_second))
    )
    tables = _two_by_two(first, second, both, pairs.counted[used_pairs])
    return used_pairs, used_classes, kappa(tables)


def _two_by_two(first: IntArray, second: IntArray, both: IntArray, total: IntArray) -> Disagreement:
    """Four cells per table, from how often the first worker, the second, and both said yes."""
    first_says = np.array([[1], [1], [0], [0]])
    second_says = np.array([[1], [0], [1], [0]])
    counts = np.array([both, first - both, second - both, total - first - second + both])
    observed = np.repeat(first_says != second_says, len(total)).astype(float)
    expected = (np.abs(first_says - second / total) + np.abs(second_says - first / total)) / 2
    tables = np.tile(np.arange(len(total)), len(counts))
    return Disagreement(tables, observed, expected.ravel(), counts.ravel())
