"""Counts of which classes each worker gave in place of the consensus's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.quality.evidence.classes import Classes
from aggregation_hub.quality.evidence.part import Part


@dataclass(frozen=True, eq=False)
class Confusions:
    """The off-diagonal cells of each worker's confusion matrix. Tied items are left out.

    An answer that differs from the consensus by one class for another has one confusion. In any
    other answer, each class that is missed or added is confused with "no class".
    """

    names: list[str]
    """The classes, and last an empty name for "no class"."""
    wanted: IntArray
    """For each distinct confusion, in rising order, the class that the consensus has."""
    given: IntArray
    """For each distinct confusion, the class that the answer has in its place."""
    counts: Any
    """A sparse matrix of workers by distinct confusions."""
    opportunities: IntArray
    """For each class, the answers on items whose consensus has it. For "no class", all answers."""

    @classmethod
    def of(cls, part: Part, classes: Classes) -> Self:
        annotations, consensus = part.annotations, part.consensus
        answers, decided = annotations.values, consensus.values
        rows = _dissenting_rows(annotations, consensus) if classes.names else np.empty(0, np.int64)

        # A case is a distinct pair of a consensus and an answer. Each is taken apart only once.
        keys = decided.codes[annotations.items[rows]] * len(answers.labels) + answers.codes[rows]
        case_of_row, cases = pd.factorize(keys)
        decided_codes, answer_codes = np.divmod(cases, len(answers.labels))
        confused_cases, wanted, given = _list_confusions(
            classes.indicators(decided.with_codes(decided_codes)),
            classes.indicators(answers.with_codes(answer_codes)),
        )

        names = [*classes.names, ""]
        distinct, confusions = np.unique(wanted * len(names) + given, return_inverse=True)
        entries = (np.ones_like(confusions), (confused_cases, confusions))
        by_case = scipy.sparse.csr_array(entries, shape=(len(cases), len(distinct)))
        by_worker = _one_hot(annotations.workers[rows], annotations.worker_count).T.tocsr()
        counts = by_worker @ by_case[case_of_row]

        untied = annotations.answers_per_item * ~consensus.tied
        opportunities = np.append(untied @ classes.indicators(decided), untied.sum())
        wanted, given = np.divmod(distinct, len(names))
        return cls(names, wanted, given, counts, opportunities)

    def __add__(self, other: Self) -> Self:
        """The confusions on the items of both."""
        keys = np.concatenate(
            [each.wanted * len(self.names) + each.given for each in (self, other)]
        )
        distinct, columns = np.unique(keys, return_inverse=True)
        side_by_side = scipy.sparse.hstack([self.counts, other.counts], format="csr")
        counts = side_by_side @ _one_hot(columns, len(distinct))
        wanted, given = np.divmod(distinct, len(self.names))
        opportunities = self.opportunities + other.opportunities
        return type(self)(self.names, wanted, given, counts, opportunities)


def _dissenting_rows(annotations: Annotations[Any], consensus: Consensus[Any]) -> IntArray:
    """The answers on untied items, less those whose code shows that they equal the consensus."""
    dissents = np.repeat(~consensus.tied, annotations.answers_per_item)
    if consensus.values.labels is annotations.values.labels:
        decided_codes = np.repeat(consensus.values.codes, annotations.answers_per_item)
        dissents &= annotations.values.codes != decided_codes
    return np.flatnonzero(dissents)


def _list_confusions(wanted: Any, given: Any) -> tuple[IntArray, IntArray, IntArray]:
    """The row, the wanted class and the given class of each confusion in two indicator matrices.

    Here the first row has class 1 for class 0, and the second misses both. 2 is "no class":

    >>> wanted, given = map(scipy.sparse.csr_array, ([[1, 0], [1, 1]], [[0, 1], [0, 0]]))
    >>> np.transpose(_list_confusions(wanted, given)).tolist()
    [[0, 0, 1], [1, 0, 2], [1, 1, 2]]
    """
    row_count, no_class = wanted.shape
    added_rows, added = (given > wanted).nonzero()
    missed_rows, missed = (given < wanted).nonzero()
    adds_one = np.bincount(added_rows, minlength=row_count) == 1
    misses_one = np.bincount(missed_rows, minlength=row_count) == 1
    is_replaced = (adds_one & misses_one)[missed_rows]

    replaced_class = np.full(row_count, no_class)
    replaced_class[missed_rows[is_replaced]] = missed[is_replaced]
    only_missed = missed[~is_replaced]
    return (
        np.concatenate([added_rows, missed_rows[~is_replaced]]),
        np.concatenate([replaced_class[added_rows], only_missed]),
        np.concatenate([added, np.full(len(only_missed), no_class)]),
    )


def _one_hot(codes: IntArray, count: int) -> Any:
    """A sparse matrix with a row for each of `codes`, and a 1 in that column."""
    layout = (np.ones_like(codes), codes, np.arange(len(codes) + 1))
    return scipy.sparse.csr_array(layout, shape=(len(codes), count))
