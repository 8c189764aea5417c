"""Agreement on each class against the rest: do the workers agree on whether an item has it?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.execution import Parts
from aggregation_hub.quality.agreement.coefficients import (
    Disagreement,
    gwet_ac1,
    kappa,
    krippendorff_alpha,
)
from aggregation_hub.quality.agreement.patterns import Patterns, sizes_and_items
from aggregation_hub.quality.evidence import Classes
from aggregation_hub.quality.intervals import Estimate, ratio

_MAX_CLASSES = 1000
"""Only the most used are listed, so that the table stays short enough to open."""


@dataclass(frozen=True, eq=False)
class ClassSplits:
    """How the answers split on each class. A row says: on so many items, 3 of 5 answers had it."""

    names: NDArray[Any]
    """The classes that are listed."""
    classes: IntArray
    """For each row, its class's position in `names`."""
    given: IntArray
    """For each row, the answers to one item that have the class."""
    sizes: IntArray
    """For each row, all the answers to one item."""
    items: IntArray
    """For each row, the items that split so."""

    @classmethod
    def of(cls, patterns: Parts[Patterns], classes: Classes) -> Self | None:
        """The splits on the most used classes, or None if no answer has a class."""
        if not classes.names:
            return None
        counted = patterns.map(_count_classes, classes)
        listed = _most_used(counted.sum(_items_per_class))
        if not len(listed):
            return None
        present = _distinct(pd.concat(counted.collect(_splits_where_given, listed)))
        absent = _splits_where_not_given(present, patterns.join(sizes_and_items), len(listed))
        splits = pd.concat([present, absent])
        columns = (splits[name].to_numpy() for name in ("class", "given", "size", "items"))
        return cls(np.array(classes.names, dtype=object)[listed], *columns)

    @property
    def items_per_class(self) -> IntArray:
        """For each class, the items on which someone gave it."""
        return np.bincount(self.classes, self.items * (self.given > 0)).astype(int)


def measures_by_class(splits: ClassSplits) -> Iterator[tuple[str, Estimate]]:
    """The name of each measure, and its value for each class."""
    by_answer = _disagreement(splits, weights=splits.items * splits.sizes)
    by_item = _disagreement(splits, weights=splits.items)
    yield "alpha", krippendorff_alpha(by_answer, splits.sizes)
    yield "fleiss_kappa", kappa(by_item)
    yield "gwet_ac1", gwet_ac1(by_item, label_count=2)


def _disagreement(splits: ClassSplits, weights: IntArray) -> Disagreement:
    """Disagreement on a yes-or-no question per class. Chance draws rows by `weights`."""
    classes, share = splits.classes, splits.given / splits.sizes
    prevalence = ratio(np.bincount(classes, weights * share), np.bincount(classes, weights))
    observed = 2 * share * (splits.sizes - splits.given) / (splits.sizes - 1)
    expected = share * (1 - prevalence[classes]) + (1 - share) * prevalence[classes]
    return Disagreement(classes, observed, expected, splits.items)


class _Counted(NamedTuple):
    patterns: Patterns
    given: Any
    """A sparse matrix of patterns by classes: how many of one item's answers have the class."""


def _count_classes(patterns: Patterns, classes: Classes) -> _Counted:
    votes = patterns.votes
    layout, shape = (
        (votes.counts, np.arange(len(votes)), votes.starts),
        (len(patterns.sizes), len(votes)),
    )
    return _Counted(
        patterns, scipy.sparse.csr_array(layout, shape) @ classes.indicators(votes.values)
    )


def _items_per_class(counted: _Counted) -> FloatArray:
    entries = counted.given.tocoo()
    items = np.bincount(entries.col, counted.patterns.items[entries.row], entries.shape[1])
    return np.asarray(items, dtype=float)


def _most_used(items: FloatArray) -> IntArray:
    """The codes of the classes that are given on the most items, in rising order."""
    most_first = np.argsort(-items, kind="stable")[: np.count_nonzero(items)]
    return np.sort(most_first[:_MAX_CLASSES])


def _splits_where_given(counted: _Counted, listed: IntArray) -> pd.DataFrame:
    """The distinct splits in which at least one answer has the class."""
    patterns, given = counted.patterns, counted.given[:, listed].tocoo()
    splits = pd.DataFrame(
        {
            "class": given.col,
            "given": given.data,
            "size": patterns.sizes[given.row],
            "items": patterns.items[given.row],
        }
    )
    return _distinct(splits)


def _distinct(splits: pd.DataFrame) -> pd.DataFrame:
    return splits.groupby(["class", "given", "size"], as_index=False, sort=False).sum()


def _splits_where_not_given(
    present: pd.DataFrame, patterns: IntArray, class_count: int
) -> pd.DataFrame:
    """For each class and size of item, the items that `present` leaves over.

    `patterns` has a row of sizes, and a row with the number of items of each.
    """
    items_by_size = np.bincount(patterns[0], patterns[1]).astype(np.int64)
    sizes = np.flatnonzero(items_by_size)
    left_over = np.tile(items_by_size[sizes], (class_count, 1))
    cells = (present["class"].to_numpy(), np.searchsorted(sizes, present["size"].to_numpy()))
    np.subtract.at(left_over, cells, present["items"].to_numpy())
    return pd.DataFrame(
        {
            "class": np.repeat(np.arange(class_count), len(sizes)),
            "given": 0,
            "size": np.tile(sizes, class_count),
            "items": left_over.ravel(),
        }
    )
