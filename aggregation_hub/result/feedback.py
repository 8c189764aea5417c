"""What each worker can learn from: the classes that they confuse, and their clearest mistakes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from aggregation_hub.arrays import BoolArray
from aggregation_hub.quality import Assessment
from aggregation_hub.result.question import QuestionResult

_NEAR_ENOUGH = 0.95
"""An answer that is this similar to the label, such as a close estimate, is no mistake."""
_LIKELY = 0.6
"""On an item that is not done, a label needs this confidence to be held against a worker."""


class Confusion(NamedTuple):
    """A class that was given in place of another. An empty name stands for no class."""

    wanted: str
    given: str
    times: int


@dataclass(frozen=True, eq=False)
class Feedback:
    """One question's feedback. A worker is a position in its `annotations.worker_ids`."""

    question: QuestionResult

    def confusions(self, worker: int, limit: int) -> list[Confusion]:
        """The worker's commonest confusions, commonest first."""
        confusions = self._assessment.evidence.confusions
        names = confusions.names
        return [
            Confusion(names[confusions.wanted[each]], names[confusions.given[each]], times)
            for each, times in _largest_in_row(self._confusion_counts, worker, limit)
        ]

    def mistakes(self, worker: int, limit: int) -> list[int]:
        """The rows of the worker's answers that are furthest from the surest labels.

        Items that are done come first: on the others, the worker may yet turn out to be right.
        """
        return [row for row, _ in _largest_in_row(self._clarity, worker, limit)]

    def is_done(self, item: int) -> bool:
        """Whether the item's label is gold, decided or settled."""
        return bool(self._is_done[item])

    @cached_property
    def _is_done(self) -> BoolArray:
        return self._assessment.triage.is_done

    @property
    def _assessment(self) -> Assessment:
        assert self.question._assessment is not None, "a cluster's answers are not gathered"
        return self.question._assessment

    @cached_property
    def _confusion_counts(self) -> Any:
        return self._assessment.evidence.confusions.counts.tocsr().sorted_indices()

    @cached_property
    def _clarity(self) -> Any:
        """A sparse matrix of workers by answers, with how clear a mistake each one is."""
        evidence = self._assessment.evidence
        annotations, consensus, chosen = (
            evidence.annotations,
            evidence.consensus,
            evidence.votes.chosen,
        )
        counts = self._is_done | ((consensus.confidence >= _LIKELY) & ~consensus.tied)
        is_wrong = (evidence.votes_against_consensus < _NEAR_ENOUGH)[chosen]
        rows = np.flatnonzero(is_wrong & counts[annotations.items])
        items, distance = (
            annotations.items[rows],
            1 - evidence.votes_against_consensus[chosen[rows]],
        )
        # Rounded, so that the order of a sum does not pick the examples.
        clarity = (self._is_done[items] + distance * consensus.confidence[items]).round(9)
        shape = (annotations.worker_count, len(annotations))
        return scipy.sparse.csr_array((clarity, (annotations.workers[rows], rows)), shape=shape)


def _largest_in_row(matrix: Any, row: int, limit: int) -> list[tuple[int, Any]]:
    """The columns and values of a sparse row's largest entries, largest first."""
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    columns, values = matrix.indices[entries], matrix.data[entries]
    largest = np.argsort(-values, kind="stable")[:limit]
    return list(zip(columns[largest].tolist(), values[largest].tolist(), strict=True))
