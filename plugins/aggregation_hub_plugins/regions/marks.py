"""The things that workers proposed for each item, who marked each, and the share of votes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from aggregation_hub import Annotations, BoolArray, FloatArray, IntArray
from aggregation_hub.provisional import expand

Thing = TypeVar("Thing")
Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Proposals(Generic[Thing]):
    """The things that at least one worker put on an item, sorted by item.

    A thing may be a class, a span or a cluster of regions. A mark is one answer's vote for one.
    """

    annotations: Annotations[Any]
    things: Sequence[Thing]
    items: IntArray
    """For each proposal, its item."""
    answers: IntArray
    """For each mark, the answer that made it."""
    marked: IntArray
    """For each mark, its proposal, in rising order. No answer marks a proposal twice."""

    @staticmethod
    def of(
        annotations: Annotations[Any], parts: Callable[[Any], Iterable[Part]]
    ) -> "Proposals[Part]":
        """One proposal for each distinct part of an item's answers, in sorted order."""
        used, label_of_answer = np.unique(annotations.values.codes, return_inverse=True)
        by_label: list[Any] = [set(parts(label)) for label in annotations.values.with_codes(used)]
        distinct = sorted(set().union(*by_label))
        code_of = {part: code for code, part in enumerate(distinct)}
        codes = np.array([code_of[part] for label in by_label for part in label], dtype=np.int64)
        offsets = np.cumsum([0, *map(len, by_label)])
        answers, positions = expand(offsets, label_of_answer)
        cells = annotations.items[answers] * len(distinct) + codes[positions]
        cells, marked = np.unique(cells, return_inverse=True)
        items, codes = np.divmod(cells, len(distinct) or 1)
        order = np.argsort(marked, kind="stable")
        things = [distinct[code] for code in codes.tolist()]
        return Proposals(annotations, things, items, answers[order], marked[order])

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def offsets(self) -> IntArray:
        """Item `i` has the proposals from `offsets[i]` up to `offsets[i + 1]`."""
        return np.searchsorted(self.items, np.arange(self.annotations.item_count + 1))

    @cached_property
    def workers(self) -> IntArray:
        """For each mark, its worker."""
        return self.annotations.workers[self.answers]

    @cached_property
    def answers_of(self) -> list[list[int]]:
        """For each proposal, the answers that mark it."""
        return self.split(self.answers.tolist())

    @cached_property
    def shares(self) -> FloatArray:
        """For each proposal, the share of its item's answers that mark it."""
        return self.votes() / self.annotations.answers_per_item[self.items]

    def votes(self, per_mark: FloatArray | None = None) -> FloatArray:
        """For each proposal, the weight of its marks, or else their number."""
        return np.asarray(np.bincount(self.marked, per_mark, len(self)), dtype=float)

    def sum_by_item(self, per_proposal: FloatArray | BoolArray) -> FloatArray:
        """Adds up a number per proposal into a number per item."""
        sums = np.bincount(self.items, per_proposal, self.annotations.item_count)
        return np.asarray(sums, dtype=float)

    def by_item(self, kept: BoolArray) -> list[list[int]]:
        """For each item, those of its proposals that are kept."""
        indices = np.flatnonzero(kept)
        listed = indices.tolist()
        bounds = np.searchsorted(indices, self.offsets).tolist()
        return [listed[start:stop] for start, stop in pairwise(bounds)]

    def split(self, per_mark: list[Part]) -> list[list[Part]]:
        """For each proposal, the entries of its marks."""
        bounds = np.searchsorted(self.marked, np.arange(len(self) + 1)).tolist()
        return [per_mark[start:stop] for start, stop in pairwise(bounds)]

    def known(self, is_in: Callable[[Thing, Any], bool]) -> FloatArray:
        """For each proposal, whether it is in its item's gold label, or NaN if there is none."""
        gold, known = self.annotations.known, np.full(len(self), np.nan)
        for row, index in zip(*expand(self.offsets, gold.items), strict=True):
            known[index] = is_in(self.things[index], gold.values[row])
        return known

    def per_proposal(self, per_mark: FloatArray) -> FloatArray:
        """For each proposal, the mean over its marks."""
        return self.votes(per_mark) / self.votes()
