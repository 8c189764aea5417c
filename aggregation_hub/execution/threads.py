"""The default executor: blocks in memory, worked on by threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from aggregation_hub.execution.blocks import Block, Blocks, Result, Shape, add
from aggregation_hub.model.annotations import Annotations, V

_ANSWERS_PER_WORKER = 12
"""Each block returns sums for all workers, which must not outweigh the block itself."""
_LARGEST_BLOCK = 1 << 20
"""However many workers there are, a block's temporary arrays stay this small."""
_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keeps numpy's products on the thread that asks for them."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True)
class Threads:
    """Runs steps on `count` threads, by default one per core. numpy and scipy release the GIL."""

    count: int | None = None
    answers_per_block: int = 1 << 16

    def split(self, annotations: Annotations[V]) -> Blocks[Annotations[V]]:
        for_workers = min(_ANSWERS_PER_WORKER * annotations.worker_count, _LARGEST_BLOCK)
        size = max(self.answers_per_block, for_workers)
        cuts = annotations.items[size - 1 :: size] + 1
        bounds = np.unique([0, *cuts, annotations.item_count]).tolist()
        shape = Shape(
            annotations.item_count,
            annotations.worker_count,
            len(annotations),
            annotations.values.labels,
        )
        ranges = _InMemory(list(pairwise(bounds)), shape, self.count or os.cpu_count() or 1)
        return ranges.map(lambda items: annotations.block(*items))


@dataclass(frozen=True)
class _InMemory(Blocks[Block]):
    blocks: list[Block]
    _shape: Shape
    threads: int

    @property
    def shape(self) -> Shape:
        return self._shape

    def map(self, step: Callable[..., Result], /, *shared: Any) -> Blocks[Result]:
        return _InMemory(list(self._each(step, shared)), self.shape, self.threads)

    def sum(self, step: Callable[..., Result], /, *shared: Any) -> Result:
        return reduce(add, self._each(step, shared))

    def zip(self, other: Blocks[Result], /) -> Blocks[tuple[Block, Result]]:
        return _InMemory(
            list(zip(self.blocks, other.collect(), strict=True)), self.shape, self.threads
        )

    def collect(self) -> list[Block]:
        return self.blocks

    def _each(self, step: Callable[..., Result], shared: tuple[Any, ...]) -> Iterator[Result]:
        if self.threads == 1 or len(self.blocks) == 1:
            yield from (step(block, *shared) for block in self.blocks)
            return
        # Threads that each started BLAS threads of their own would fight over the cores.
        with one_blas_thread(), ThreadPoolExecutor(self.threads) as pool:
            yield from pool.map(lambda block: step(block, *shared), self.blocks)
