"""What each worker can learn from: the classes that they confuse, and their clearest mistakes."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from aggregation_hub.arrays import BoolArray, IntArray, sort
from aggregation_hub.execution import PerItem, answers_where
from aggregation_hub.model import Annotations, Values
from aggregation_hub.model.own_labels import joined, trimmed
from aggregation_hub.quality import Assessment, Part
from aggregation_hub.result.question import QuestionResult

_NEAR_ENOUGH = 0.95
"""An answer that is this similar to the label, such as a close estimate, is no mistake."""
_LIKELY = 0.6
"""On an item that is not done, a label needs this confidence to be held against a worker."""
_MISTAKES_PER_WORKER = 5
_CLARITY_LEVELS = 10**9
"""Clarity is rounded to these, so that the order of a sum does not pick the examples."""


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

    def mistakes(self, worker: int, limit: int) -> list[tuple[int, Any]]:
        """The item and label of the worker's answers that are furthest from the surest labels.

        Items that are done come first: on the others, the worker may yet turn out to be right.
        There are at most five.
        """
        found = self._clearest_mistakes
        own = slice(*np.searchsorted(found.workers, [worker, worker + 1]))
        return list(zip(found.items[own].tolist(), found.labels.take(own), strict=True))[:limit]

    def answers_on(self, items: IntArray) -> dict[int, list[tuple[int, Any]]]:
        """For each of a few items, the worker and the label of each of its answers."""
        found = answers_where(self.question.annotations, partial(_are_on, items=items))
        answers: dict[int, list[tuple[int, Any]]] = {item: [] for item in items.tolist()}
        for item, worker, label in zip(
            found.items.tolist(), found.workers.tolist(), found.values, strict=True
        ):
            answers[item].append((worker, label))
        return answers

    def is_done(self, item: int) -> bool:
        """Whether the item's label is gold, decided or settled."""
        return bool(self._is_done[item])

    @cached_property
    def _is_done(self) -> BoolArray:
        return self._assessment.triage.is_done

    @property
    def _assessment(self) -> Assessment:
        return self.question._assessment

    @cached_property
    def _confusion_counts(self) -> Any:
        return self._assessment.evidence.confusions.counts.tocsr().sorted_indices()

    @cached_property
    def _clearest_mistakes(self) -> "_Mistakes":
        return self._assessment.evidence.parts.sum(_find_mistakes, PerItem(self._is_done))


@dataclass(frozen=True, eq=False)
class _Mistakes:
    """Each worker's clearest mistakes, by worker and then from the clearest down."""

    workers: IntArray
    clarity: IntArray
    items: IntArray
    labels: Values[Any]

    @classmethod
    def among(
        cls, workers: IntArray, clarity: IntArray, items: IntArray, labels: Values[Any]
    ) -> Self:
        """Picks them from mistakes in the order of their items, which decides among equals."""
        order, _ = sort(workers * (2 * _CLARITY_LEVELS + 1) + 2 * _CLARITY_LEVELS - clarity)
        counts = np.bincount(workers)
        place = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = order[place < _MISTAKES_PER_WORKER]
        return cls(workers[rows], clarity[rows], items[rows], trimmed(labels.take(rows)))

    def __add__(self, later: Self) -> Self:
        return self.among(
            np.concatenate([self.workers, later.workers]),
            np.concatenate([self.clarity, later.clarity]),
            np.concatenate([self.items, later.items]),
            joined([self.labels, later.labels]),
        )


def _find_mistakes(part: Part, is_done: BoolArray) -> _Mistakes:
    annotations, consensus, chosen = part.annotations, part.consensus, part.votes.chosen
    counts = is_done | ((consensus.confidence >= _LIKELY) & ~consensus.tied)
    is_wrong = (part.votes_against_consensus < _NEAR_ENOUGH)[chosen]
    rows = np.flatnonzero(is_wrong & counts[annotations.items])
    items, distance = annotations.items[rows], 1 - part.votes_against_consensus[chosen[rows]]
    clarity = is_done[items] + (distance * consensus.confidence[items]).clip(0, 1)
    return _Mistakes.among(
        annotations.workers[rows],
        np.rint(clarity * _CLARITY_LEVELS).astype(np.int64),
        items + annotations.first_item,
        annotations.values.take(rows),
    )


def _are_on(part: Annotations[Any], items: IntArray) -> BoolArray:
    is_wanted = np.isin(np.arange(part.item_count) + part.first_item, items)
    return np.repeat(is_wanted, part.answers_per_item)


def _largest_in_row(matrix: Any, row: int, limit: int) -> list[tuple[int, Any]]:
    """The columns and values of a sparse row's largest entries, largest first."""
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    columns, values = matrix.indices[entries], matrix.data[entries]
    largest = np.argsort(-values, kind="stable")[:limit]
    return list(zip(columns[largest].tolist(), values[largest].tolist(), strict=True))
