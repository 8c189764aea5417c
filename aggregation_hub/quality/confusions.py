"""Which labels are given in place of which, by the crowd and by each worker."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.quality.classes import Classes
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.wording import quoted

_MAX_ROWS = 1000
_MIN_TIMES = 3
_NAMED_PER_WORKER = 2


@dataclass(frozen=True, eq=False)
class Confusions:
    """Each way in which an answer's classes depart from the consensus. Tied items are left out.

    One class in place of another is one confusion. Otherwise each missed or added class is
    confused with nothing, whose code is one past the last class.
    """

    names: list[str]
    codes: IntArray
    """The distinct confusions, in rising order, as `wanted * len(names) + given`."""
    times: Any
    """A sparse table of workers by `codes`."""
    chances: Any
    """For each class, the answers on items whose consensus has it. For nothing, all answers."""

    @classmethod
    def of(cls, annotations: Annotations[Any], consensus: Consensus[Any], classes: Classes) -> Self:
        given, decided = annotations.values, consensus.values
        differs = np.repeat(~consensus.tied & bool(classes.names), annotations.answers_per_item)
        if decided.labels is given.labels:
            differs &= given.codes != np.repeat(decided.codes, annotations.answers_per_item)
        rows, width = np.flatnonzero(differs), len(given.labels)
        cases, labels = pd.factorize(
            decided.codes[annotations.items[rows]] * width + given.codes[rows]
        )
        change = classes.in_rows(given.with_codes(labels % width))
        change -= classes.in_rows(decided.with_codes(labels // width))
        codes, by_case = _split(change)
        by_worker = scipy.sparse.csc_array(
            (np.ones_like(rows), annotations.workers[rows], np.arange(len(rows) + 1)),
            shape=(annotations.worker_count, len(rows)),
        )
        answers = annotations.answers_per_item * ~consensus.tied
        chances = np.append(answers @ classes.in_rows(decided), answers.sum())
        return cls([*classes.names, ""], codes, by_worker.tocsr() @ by_case[cases], chances)

    def table(self) -> pd.DataFrame:
        """The crowd's commonest confusions."""
        answers = self.times.sum(axis=0)
        order = np.argsort(-answers, kind="stable")[:_MAX_ROWS]
        wanted, given = np.divmod(self.codes[order], len(self.names))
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
        table = self.times.tocoo()
        often = table.data >= _MIN_TIMES
        workers, codes, times = table.row[often], self.codes[table.col[often]], table.data[often]
        order = np.lexsort((codes, -times, workers))
        rank = np.arange(len(order)) - np.searchsorted(workers[order], workers[order])
        words = [""] * table.shape[0]
        named = np.array([workers, codes, times])[:, order[rank < _NAMED_PER_WORKER]]
        for worker, code, count in named.T.tolist():
            wanted, given = divmod(code, len(self.names))
            phrase = f"{describe(self.names[wanted], self.names[given])} ({count:,} times)"
            words[worker] += f"; {phrase}" if words[worker] else phrase
        return words


def _split(change: Any) -> tuple[IntArray, Any]:
    """From rows of classes added (1) and missed (-1), the distinct confusions and each row's."""
    (cases, nothing), sizes, change = change.shape, np.diff(change.indptr), change.tocoo()
    added = change.data > 0
    swap = ((sizes == 2) & (np.bincount(change.row, added, cases) == 1))[change.row]
    wanted, given = np.where(added, nothing, change.col), np.where(added, change.col, nothing)
    wanted[swap & added] = change.col[swap & ~added]
    stays = added | ~swap
    every = wanted.astype(np.int64) * (nothing + 1) + given
    codes, columns = np.unique(every[stays], return_inverse=True)
    entries = (np.ones_like(columns), (change.row[stays], columns))
    return codes, scipy.sparse.csr_array(entries, shape=(cases, len(codes)))


@lru_cache(maxsize=1024)
def describe(wanted: str, given: str) -> str:
    """One confusion in words.

    >>> describe("cat", "dog"), describe("cat", ""), describe("", "dog")
    ('says "dog" for "cat"', 'misses "cat"', 'adds "dog"')
    """
    if wanted and given:
        return f"says {quoted(given)} for {quoted(wanted)}"
    return f"misses {quoted(wanted)}" if wanted else f"adds {quoted(given)}"
