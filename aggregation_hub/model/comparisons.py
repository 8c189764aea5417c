"""Remembers how alike two labels are, since several statistics ask about the same pairs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray

_MOST_COLUMNS = 4
"""Enough for the column itself, its consensus, the gold and a consensus without the gold."""


class _Known(NamedTuple):
    labels: tuple[Any, ...]
    """Those of the other column."""
    pairs: IntArray
    """Sorted keys, each of a code of either column."""
    scores: FloatArray


class Comparisons:
    """The similarities found so far between one column's labels and those of a few others.

    Threads may share it: at worst, one does not see what another has just found.
    """

    def __init__(self) -> None:
        self._known: list[_Known] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty, so that the other columns do not travel with it."""
        return Comparisons, ()

    def scores(
        self, labels: tuple[Any, ...], pairs: IntArray, compare: Callable[[IntArray], FloatArray]
    ) -> FloatArray:
        """A score for each of `pairs` with the column of `labels`. `compare` gets the new ones."""
        nothing = _Known(labels, pairs[:0], np.empty(0))
        known = next((each for each in self._known if each.labels is labels), nothing)
        distinct, pair_of_row = np.unique(pairs, return_inverse=True)
        new = distinct[~np.isin(distinct, known.pairs, assume_unique=True)]
        if len(new):
            places = np.searchsorted(known.pairs, new)
            scores = np.insert(known.scores, places, compare(new))
            known = _Known(labels, np.insert(known.pairs, places, new), scores)
        others = [each for each in self._known if each.labels is not labels]
        self._known = [known, *others][:_MOST_COLUMNS]
        return known.scores[np.searchsorted(known.pairs, distinct)][pair_of_row]
