"""Which labels are given in place of which, by the crowd and by each worker."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.quality.classes import Classes
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.votes import Votes
from aggregation_hub.wording import quoted

_MAX_ROWS = 1000
_MIN_TIMES = 3
_NAMED_PER_WORKER = 2


@dataclass(frozen=True, eq=False)
class Confusions:
    """Each way in which a vote's classes depart from the consensus. Tied items are left out.

    One class in place of another is one confusion. Otherwise each missed or added class is
    confused with nothing, whose code is one past the last class.
    """

    annotations: Annotations[Any]
    votes: Votes
    names: list[str]
    confused: IntArray
    """For each confusion, its vote."""
    kinds: IntArray
    """For each confusion, `wanted * len(names) + given`."""
    chances: Any
    """For each class, the answers on items whose consensus has it. For nothing, all answers."""

    @classmethod
    def of(
        cls,
        annotations: Annotations[Any],
        consensus: Consensus[Any],
        votes: Votes,
        classes: Classes,
    ) -> Self:
        decided, nothing = classes.in_rows(consensus.values), len(classes.names)
        answers = annotations.answers_per_item * ~consensus.tied
        differs = ~consensus.tied[votes.groups]
        if consensus.values.labels is votes.values.labels:
            differs &= votes.values.codes != consensus.values.codes[votes.groups]
        rows = np.flatnonzero(differs)
        change = classes.in_rows(votes.values.take(rows)) - decided[votes.groups[rows]]
        sizes, change = np.diff(change.indptr), change.tocoo()
        added = change.data > 0
        swap = ((sizes == 2) & (np.bincount(change.row, added, len(rows)) == 1))[change.row]
        wanted, given = np.where(added, nothing, change.col), np.where(added, change.col, nothing)
        wanted[swap & added] = change.col[swap & ~added]
        kinds = wanted.astype(np.int64) * (nothing + 1) + given
        stays = added | ~swap
        chances = np.append(answers @ decided, answers.sum())
        names = [*classes.names, ""]
        return cls(annotations, votes, names, rows[change.row[stays]], kinds[stays], chances)

    def table(self) -> pd.DataFrame:
        """The crowd's commonest confusions."""
        positions, kinds = pd.factorize(self.kinds)
        answers = np.bincount(positions, self.votes.counts[self.confused]).astype(int)
        order = np.lexsort((kinds, -answers))[:_MAX_ROWS]
        wanted, given = np.divmod(kinds[order], len(self.names))
        names = pd.Index(self.names, dtype="str")
        return pd.DataFrame(
            {
                "consensus": names[wanted],
                "label": names[given],
                "answers": answers[order],
                "share": ratio(answers[order], self.chances[wanted]),
            }
        )

    def by_worker(self) -> list[str]:
        """For each worker, their commonest confusions in words."""
        workers, kinds, times = self._count_by_worker()
        order = np.lexsort((kinds, -times, workers))
        rank = np.arange(len(order)) - np.searchsorted(workers[order], workers[order])
        words = [""] * self.annotations.worker_count
        named = np.array([workers, kinds, times])[:, order[rank < _NAMED_PER_WORKER]]
        for worker, kind, count in named.T.tolist():
            wanted, given = divmod(kind, len(self.names))
            phrase = f"{describe(self.names[wanted], self.names[given])} ({count:,} times)"
            words[worker] += f"; {phrase}" if words[worker] else phrase
        return words

    def _count_by_worker(self) -> tuple[IntArray, IntArray, IntArray]:
        per_vote = np.bincount(self.confused, minlength=len(self.votes))
        rows = np.flatnonzero((per_vote > 0)[self.votes.chosen])
        chosen = self.votes.chosen[rows]
        counts = per_vote[chosen]
        shift = np.cumsum(per_vote)[chosen] - np.cumsum(counts)
        kinds = self.kinds[np.arange(counts.sum()) + np.repeat(shift, counts)]
        width = len(self.names) ** 2
        cells = np.repeat(self.annotations.workers[rows], counts) * width + kinds
        cells, times = np.unique(cells, return_counts=True)
        workers, kinds = np.divmod(cells[times >= _MIN_TIMES], width)
        return workers, kinds, times[times >= _MIN_TIMES]


@lru_cache(maxsize=1024)
def describe(wanted: str, given: str) -> str:
    """One confusion in words.

    >>> describe("cat", "dog"), describe("cat", ""), describe("", "dog")
    ('says "dog" for "cat"', 'misses "cat"', 'adds "dog"')
    """
    if wanted and given:
        return f"says {quoted(given)} for {quoted(wanted)}"
    return f"misses {quoted(wanted)}" if wanted else f"adds {quoted(given)}"
