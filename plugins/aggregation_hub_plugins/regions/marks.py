"""The things that workers proposed for each item, who marked each, and the share of votes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from aggregation_hub import Annotations, BoolArray, Consensus, FloatArray, IntArray
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.numerics.agreement import confirmed
from aggregation_hub_plugins.regions.disputes import contested_items

Thing = TypeVar("Thing")
Part = TypeVar("Part")

_LEAST_DOUBT = 1e-9
"""No proposal counts as surer than this, so that the logarithm of its doubt is finite."""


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
        by_label: list[Any] = [set(parts(label)) for label in annotations.values.labels]
        distinct = sorted(set().union(*by_label))
        code_of = {part: code for code, part in enumerate(distinct)}
        codes = np.array([code_of[part] for label in by_label for part in label], dtype=np.int64)
        offsets = np.cumsum([0, *map(len, by_label)])
        answers, positions = expand(offsets, annotations.values.codes)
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

    def agreement(self, kept: BoolArray) -> FloatArray:
        """For each item, about how well its answers match the kept proposals, as an F1."""
        best = np.zeros(self.annotations.item_count)
        np.maximum.at(best, self.items, self.shares)
        return self._expected_f1(self.shares, kept, 0.0, if_empty=1 - best)

    def confidence(
        self, chances: FloatArray, kept: BoolArray, missed: FloatArray | float = 0.0
    ) -> FloatArray:
        """For each item, the mean of the F1 that the chances promise and of the agreement.

        Real workers share mistakes, so a model that takes them as independent is too sure by
        itself. `missed` is the number of real things to expect that nobody proposed.
        """
        all_false = self.sum_by_item(np.log((1 - chances).clip(_LEAST_DOUBT)))
        promised = self._expected_f1(chances, kept, missed, if_empty=np.exp(all_false - missed))
        return (promised + confirmed(self.annotations, self.agreement(kept))) / 2

    def decide(
        self,
        labels: Iterable[Any],
        confidence: FloatArray,
        tied: BoolArray,
        weights: FloatArray | None = None,
        support: FloatArray | None = None,
        **more: Any,
    ) -> Consensus[Any]:
        """The consensus, from each item's label and confidence, and the proposals that are tied.

        `support` is the number of answers that agree with each proposal in full. By default, all
        that mark it do.
        """
        support = self.votes() if support is None else support
        return Consensus(
            values=self.annotations.values.of(labels),
            confidence=confidence.clip(0, 1),
            tied=self.sum_by_item(tied) > 0,
            contested=contested_items(self.annotations.answers_per_item, self.items, support),
            weights=np.ones(self.annotations.worker_count) if weights is None else weights,
            **more,
        )

    def _expected_f1(
        self, chances: FloatArray, kept: BoolArray, missed: FloatArray | float, if_empty: FloatArray
    ) -> FloatArray:
        """For each item, the F1 that its kept proposals can expect, or `if_empty` without any."""
        sizes, real = self.sum_by_item(kept), self.sum_by_item(chances) + missed
        f1 = 2 * self.sum_by_item(chances * kept) / (sizes + real).clip(1)
        return np.where(sizes > 0, f1, if_empty)


def encode(names: Sequence[Any]) -> IntArray:
    """For each of `names`, its rank among the distinct ones."""
    code_of = {name: code for code, name in enumerate(sorted(set(names)))}
    return np.array([code_of[name] for name in names], dtype=np.int64)
