"""The block-wise loop that iterative methods share.

A step looks at one block of whole items and returns sums per worker. The sums of all blocks are
added, the method updates its model of the workers, and the next step begins. That one shape bounds
memory, and leaves it to an executor where and when each block is worked on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from aggregation_hub.model.annotations import Annotations, V

Block = TypeVar("Block", covariant=True)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Shape:
    """The size of a whole question, which no single block knows."""

    item_count: int
    worker_count: int
    answer_count: int
    labels: tuple[Any, ...]


class Blocks(Protocol[Block]):
    """Something for each block of items: at first its annotations, then what steps made of them.

    A step must leave its arguments unchanged, since it may run on any thread, or twice.
    """

    @property
    def shape(self) -> Shape: ...

    def map(self, step: Callable[..., Result], /, *shared: Any) -> "Blocks[Result]":
        """Keeps `step(block, *shared)` for each block."""

    def sum(self, step: Callable[..., Result], /, *shared: Any) -> Result:
        """Adds up `step(block, *shared)`: a number, an array, or a tuple of those.

        The blocks are added in order, so the result does not depend on the number of threads.
        """

    def zip(self, other: "Blocks[Result]", /) -> "Blocks[tuple[Block, Result]]":
        """Pairs each block's value with the same block's in `other`."""

    def collect(self) -> Sequence[Block]:
        """Every block's value, in the order of the items."""


class Executor(Protocol):
    """Cuts annotations into blocks, and runs steps on them."""

    def split(self, annotations: Annotations[V]) -> Blocks[Annotations[V]]: ...


def add(total: Any, part: Any) -> Any:
    """Adds two steps' results, member by member if they are tuples."""
    if not isinstance(total, tuple):
        return total + part
    members = map(add, total, part)
    return getattr(total, "_make", tuple)(members)
