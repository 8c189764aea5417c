"""The block-wise loop on a cluster: each partition is a few blocks in one process's memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from aggregation_hub.cluster.connection import Cluster, Remote
from aggregation_hub.execution.blocks import Block, Blocks, Result, Shape


@dataclass(frozen=True)
class ClusterBlocks(Blocks[Block]):
    """Hands each operation on to the partitions, which are `Blocks` themselves."""

    cluster: Cluster
    partitions: Sequence[Remote]
    _shape: Shape
    on_sum: Callable[[], None]

    @property
    def shape(self) -> Shape:
        return self._shape

    def map(self, step: Callable[..., Result], /, *shared: Any) -> "ClusterBlocks[Result]":
        return self._of(self.cluster.map(partial(_map, step=step, shared=shared), self.partitions))

    def sum(self, step: Callable[..., Result], /, *shared: Any) -> Result:
        self.on_sum()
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
