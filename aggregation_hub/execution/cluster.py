"""The block-wise loop on a cluster, where each partition is a few blocks in one process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import count
from typing import Any, Protocol, TypeAlias

from aggregation_hub.execution.blocks import Block, Blocks, Result, Shape, add

Remote: TypeAlias = Any
"""A value on the cluster. It is freed when nothing refers to it any more."""


class Cluster(Protocol):
    """Other processes, which compute values and keep them."""

    def map(self, function: Callable[..., Any], *columns: Sequence[Any]) -> list[Remote]:
        """Starts `function` on each row of remote values, lists of those, or small constants."""

    def sum(self, terms: Sequence[Remote]) -> Any:
        """The sum of the terms, whose rounding depends only on how many there are."""

    def gather(self, values: Sequence[Remote]) -> list[Any]:
        """Brings the values to this process."""

    def wait(self, values: Sequence[Remote], activity: str) -> None:
        """Shows progress until all the values are there, or one of them fails."""

    def progress(self, activity: str, done: int, total: int | None, /) -> None:
        """Tells the person who waits how far the work has come."""


class ThisProcess:
    """A `Cluster` of one, which computes each value at once and keeps it as it is."""

    def map(self, function: Callable[..., Any], *columns: Sequence[Any]) -> list[Remote]:
        return list(map(function, *columns))

    def sum(self, terms: Sequence[Remote]) -> Any:
        return reduce(add, terms)

    def gather(self, values: Sequence[Remote]) -> list[Any]:
        return list(values)

    def wait(self, values: Sequence[Remote], activity: str) -> None:
        """They are there already."""

    def progress(self, activity: str, done: int, total: int | None, /) -> None:
        """Nobody waits."""


def batched(values: Sequence[Remote], size: int) -> list[list[Remote]]:
    return [list(values[start : start + size]) for start in range(0, len(values), size)]


@dataclass(frozen=True)
class ClusterBlocks(Blocks[Block]):
    """Hands each operation on to the partitions, which are `Blocks` themselves."""

    cluster: Cluster
    partitions: Sequence[Remote]
    _shape: Shape
    _steps: Iterator[int] = field(default_factory=lambda: count(1))

    @property
    def shape(self) -> Shape:
        return self._shape

    def map(self, step: Callable[..., Result], /, *shared: Any) -> "ClusterBlocks[Result]":
        return self._of(self.cluster.map(partial(_map, step=step, shared=shared), self.partitions))

    def sum(self, step: Callable[..., Result], /, *shared: Any) -> Result:
        self.cluster.progress("Passes over the answers", next(self._steps), None)
        total: Result = self.cluster.sum(
            self.cluster.map(partial(_sum, step=step, shared=shared), self.partitions)
        )
        return total

    def zip(self, other: Blocks[Result], /) -> "ClusterBlocks[tuple[Block, Result]]":
        assert isinstance(other, ClusterBlocks)
        return self._of(self.cluster.map(_zip, self.partitions, other.partitions))

    def collect(self) -> list[Block]:
        return [block for each in self.cluster.gather(self.partitions) for block in each.collect()]

    def _of(self, partitions: Sequence[Remote]) -> "ClusterBlocks[Any]":
        return replace(self, partitions=partitions)


def _map(blocks: Blocks[Any], step: Callable[..., Any], shared: Sequence[Any]) -> Blocks[Any]:
    return blocks.map(step, *shared)


def _sum(blocks: Blocks[Any], step: Callable[..., Any], shared: Sequence[Any]) -> Any:
    return blocks.sum(step, *shared)


def _zip(blocks: Blocks[Any], other: Blocks[Any]) -> Blocks[Any]:
    return blocks.zip(other)
