"""Steps that read a question's answers and give back only results per item or per worker.

In one process a question is a single part. On a cluster it has a part in each partition.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation_hub.execution.blocks import Result
from aggregation_hub.execution.cluster import Cluster, Remote
from aggregation_hub.execution.shuffle import PARTITION, shuffle
from aggregation_hub.model import Values
from aggregation_hub.model.own_labels import trimmed, with_own_consensus

Part = TypeVar("Part", covariant=True)
Array = TypeVar("Array", bound=NDArray[Any])


class PerItem:
    """Marks a step's argument as having an entry per item. Each part gets only its own entries."""

    def __init__(self, entries: Any) -> None:
        """`entries` is an array, a column of `Values` or a `Consensus`."""
        self.entries = entries

    def cut(self, items: slice) -> "PerItem":
        if isinstance(self.entries, np.ndarray):
            return PerItem(self.entries[items])
        own = self.entries.take(items)
        return PerItem(trimmed(own) if isinstance(own, Values) else with_own_consensus(own))


@dataclass(frozen=True)
class Parts(Generic[Part]):
    """Something for each run of whole items: at first its answers, then what steps made of them.

    Steps are called as `step(part, *arguments)`. They may run twice, and in another process.
    """

    cluster: Cluster
    held: Sequence[Remote]
    bounds: Sequence[int]
    """Part `n` has the items from `bounds[n]` up to `bounds[n + 1]`."""

    def map(self, step: Callable[..., Result], /, *arguments: Any) -> "Parts[Result]":
        """Keeps each part's result where the part lies."""
        shared = [PerItem if isinstance(each, PerItem) else each for each in arguments]
        cuts = [self._cuts(each) for each in arguments if isinstance(each, PerItem)]
        held = self.cluster.map(partial(_apply, step=step, shared=shared), self.held, *cuts)
        return Parts(self.cluster, held, self.bounds)

    def sum(self, step: Callable[..., Result], /, *arguments: Any) -> Result:
        """Adds up the parts' results: anything with a `+`, or tuples of such."""
        total: Result = self.cluster.sum(self.map(step, *arguments).held)
        return total

    def collect(self, step: Callable[..., Result], /, *arguments: Any) -> list[Result]:
        """Brings each part's result to this process."""
        return self.cluster.gather(self.map(step, *arguments).held)

    def join(self, step: Callable[..., Array], /, *arguments: Any) -> Array:
        """Joins the parts' arrays along their last axis, such as one with an entry per item."""
        arrays = self.collect(step, *arguments)
        return arrays[0] if len(arrays) == 1 else cast(Array, np.concatenate(arrays, axis=-1))

    def regroup(
        self: "Parts[pd.DataFrame]", group_of: Callable[[pd.DataFrame], Any]
    ) -> "Parts[pd.DataFrame]":
        """Moves rows between tables until those with the same whole number are in the same one.

        This is for what no sum can tell, such as a median. The new parts are no runs of items.
        """
        if len(self.held) == 1:
            return self
        routed = self.map(_route, group_of, len(self.held))
        tables = shuffle(self.cluster, routed.held, range(len(self.held)))
        return Parts[pd.DataFrame](self.cluster, tables, ()).map(_without_route)

    def _cuts(self, whole: PerItem) -> list[PerItem]:
        if len(self.held) == 1:
            return [whole]
        return [whole.cut(slice(*items)) for items in pairwise(self.bounds)]


def _apply(part: Any, *cuts: PerItem, step: Callable[..., Any], shared: Sequence[Any]) -> Any:
    """Calls `step`, with one of `cuts` in each place that the class `PerItem` holds in `shared`."""
    own = iter(cuts)
    return step(part, *(next(own).entries if each is PerItem else each for each in shared))


def _route(
    table: pd.DataFrame, group_of: Callable[[pd.DataFrame], Any], count: int
) -> pd.DataFrame:
    return table.assign(**{PARTITION: (group_of(table) % count).astype(np.int32)})


def _without_route(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=PARTITION)
