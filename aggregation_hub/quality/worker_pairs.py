"""Pairs of workers who answered the same items, and Cohen's kappa between them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import FloatArray, IntArray, Rows
from aggregation_hub.model import Annotations
from aggregation_hub.quality.classes import Classes
from aggregation_hub.quality.intervals import Estimate, beyond_chance
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.votes import Votes

MIN_SHARED = 20
_MAX_ANSWERS_ON_ITEM = 500
_MAX_PAIRS = 1000
_MAX_ROWS = 500_000
_MEETINGS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class WorkerPairs:
    """Pairs with at least `MIN_SHARED` items in common. A pair's shared item is a meeting."""

    annotations: Annotations[Any]
    one: IntArray
    other: IntArray
    shared: IntArray
    identical: IntArray
    """For each pair, on how many items they gave just the same label."""
    _rows: Any
    """Sparse: workers by items, holding 1 more than the row of the answer."""

    @classmethod
    def of(cls, peers: Peers) -> Self:
        annotations = peers.annotations
        sizes = annotations.answers_per_item
        # Pairs grow with the square of an item's answers.
        usable = ((sizes > 1) & (sizes <= _MAX_ANSWERS_ON_ITEM))[annotations.items]
        usable &= (annotations.answers_per_worker >= MIN_SHARED)[annotations.workers]
        by_item = scipy.sparse.csr_array(
            (
                np.arange(1, len(annotations) + 1, dtype=np.int32) * usable,
                annotations.workers.astype(np.int32),
                annotations.offsets.astype(np.int32),
            ),
            shape=(annotations.item_count, annotations.worker_count),
        )
        by_item.eliminate_zeros()
        rows = by_item.T.tocsr()
        one, other, shared, identical = _meet(rows, by_item, peers.votes)
        return cls(annotations, one, other, shared, identical, rows)

    def __len__(self) -> int:
        return len(self.one)

    def take(self, pairs: Rows) -> Self:
        one, other = self.one[pairs], self.other[pairs]
        shared, identical = self.shared[pairs], self.identical[pairs]
        return replace(self, one=one, other=other, shared=shared, identical=identical)

    def busiest(self) -> Self:
        """As many pairs as can be looked at closely, from the most items in common downwards."""
        rank = self.shared + self.identical / (self.shared + 1)
        order = np.argsort(-rank, kind="stable")
        room = int(
            np.clip(np.searchsorted(np.cumsum(self.shared[order]), _MAX_ROWS), 10, _MAX_PAIRS)
        )
        # Pairs that tie at the cut all go, or the workers' names would decide.
        return self.take(order if room >= len(order) else order[rank[order] > rank[order[room]]])

    @cached_property
    def meetings(self) -> tuple[IntArray, IntArray, IntArray]:
        """For each meeting: its pair, and the rows of the two answers."""
        one, other = self._rows[self.one], self._rows[self.other]
        first, second = one.multiply(other > 0).tocoo(), other.multiply(one > 0).tocoo()
        return first.row.astype(np.int64), first.data - 1, second.data - 1

    @cached_property
    def distances(self) -> tuple[FloatArray, FloatArray]:
        """For each meeting: the distance between its answers, and that expected by chance."""
        pairs, *rows = self.meetings
        first, second = (self.annotations.values.take(each) for each in rows)
        mine, theirs = Votes.of(pairs, first), Votes.of(pairs, second)
        chance = sum(
            (votes.likeness(others) @ others.counts)[votes.chosen]
            for votes, others in ((mine, theirs), (theirs, mine))
        )
        return 1 - first.similarity(second), 1 - chance / (2 * self.shared[pairs])

    def mean(self, per_meeting: Any) -> FloatArray:
        """For each pair, the mean over its meetings."""
        return np.asarray(np.bincount(self.meetings[0], per_meeting, len(self)) / self.shared)


def _meet(rows: Any, by_item: Any, votes: Votes) -> IntArray:
    """Four rows: the two workers of each pair, their shared items and their identical answers."""
    answered, answered_by = _ones(rows), _ones(by_item)
    meetings = np.cumsum(answered @ np.diff(by_item.indptr).astype(np.int64))
    cuts = np.searchsorted(meetings, np.arange(0, meetings[-1], _MEETINGS_AT_ONCE)[1:])
    found, voted, voted_by = [np.empty((4, 0), dtype=np.int64)], None, None
    for start, stop in pairwise(np.unique([0, *cuts, rows.shape[0]]).tolist()):
        shared = answered[start:stop] @ answered_by
        often = np.flatnonzero(shared.data >= MIN_SHARED)
        one = np.searchsorted(shared.indptr, often, side="right") - 1 + start
        ordered = one < shared.indices[often]
        if not ordered.any():
            continue
        if voted is None:
            layout = (answered.data, votes.chosen[rows.data - 1], rows.indptr)
            voted = scipy.sparse.csr_array(layout, shape=(rows.shape[0], len(votes)))
            voted_by = voted.T.tocsr()
        one, often = one[ordered], often[ordered]
        identical = (voted[start:stop] @ voted_by).sorted_indices()
        other = shared.indices[often]
        found.append(np.array([one, other, shared.data[often], identical[one - start, other]]))
    pairs = np.hstack(found)
    return pairs[:, np.lexsort((pairs[1], pairs[0]))]


def _ones(table: Any) -> Any:
    return scipy.sparse.csr_array(
        (np.ones_like(table.data), table.indices, table.indptr), table.shape
    )


def kappa_table(pairs: WorkerPairs, classes: Classes) -> pd.DataFrame:
    """Cohen's kappa on the kind's distance for the busiest pairs, and then label by label."""
    if not len(pairs := pairs.busiest()):
        return pd.DataFrame(columns=["worker", "other", "label", "kappa", "low", "high", "items"])
    groups = pairs.meetings[0]
    overall = beyond_chance(groups, *pairs.distances, np.ones_like(groups))
    which, codes, by_label = _kappa_by_label(pairs, classes)
    which = np.concatenate([np.arange(len(pairs)), which])
    kappa, low, high = np.hstack([overall, by_label])
    names = pd.Index(["", *classes.names], dtype="str")
    return pd.DataFrame(
        {
            "worker": pairs.annotations.worker_ids[pairs.one[which]],
            "other": pairs.annotations.worker_ids[pairs.other[which]],
            "label": names[np.concatenate([np.zeros(len(pairs), dtype=int), codes + 1])],
            "kappa": kappa,
            "low": low,
            "high": high,
            "items": pairs.shared[which],
        }
    )


def _kappa_by_label(pairs: WorkerPairs, classes: Classes) -> tuple[IntArray, IntArray, Estimate]:
    """Each pair and class that either worker used, with the kappa of its two-by-two table."""
    groups, *rows = pairs.meetings
    first, second = (classes.in_rows(pairs.annotations.values.take(each)) for each in rows)
    by_pair = scipy.sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    which, codes = (by_pair @ (first + second)).sorted_indices().nonzero()
    if not len(which):
        return which, codes, Estimate(*np.empty((3, 0)))
    one, other, both = (
        (by_pair @ given).sorted_indices()[which, codes]
        for given in (first, second, first.multiply(second))
    )
    shared = pairs.shared[which]
    repeats = np.array([both, one - both, other - both, shared - one - other + both])
    says, other_says = np.array([[1], [1], [0], [0]]), np.array([[1], [0], [1], [0]])
    expected = (np.abs(says - other / shared) + np.abs(other_says - one / shared)) / 2
    observed = np.repeat([0.0, 1.0, 1.0, 0.0], len(which))
    cells = np.tile(np.arange(len(which)), 4)
    return which, codes, beyond_chance(cells, observed, expected.ravel(), repeats.ravel())
