"""What the methods that work block by block share, besides sums."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from aggregation_hub import Blocks, IntArray

Result = TypeVar("Result")


class Distinct(frozenset[Any]):
    """A set that `Blocks.sum` can add up, into the union."""

    def __add__(self, other: "Distinct") -> "Distinct":
        return Distinct(self | other)


def combine(step: Callable[..., Result], *columns: Blocks[Any], **shared: Any) -> Blocks[Result]:
    """For each block, `step` of its value in each of `columns`, and of the `shared` keywords."""
    nested = reduce(lambda earlier, column: earlier.zip(column), columns)
    return nested.map(_call_unzipped, len(columns), step, shared)


def _call_unzipped(
    nested: Any, count: int, step: Callable[..., Result], shared: Mapping[str, Any]
) -> Result:
    later: list[Any] = []
    for _ in range(count - 1):
        nested, value = nested
        later.insert(0, value)
    return step(nested, *later, **shared)


def numbering(names: Iterable[Any]) -> dict[Any, int]:
    """For each distinct one of `names`, its rank among them."""
    return {name: code for code, name in enumerate(sorted(set(names)))}


def encode(names: Sequence[Any], code_of: Mapping[Any, int] | None = None) -> IntArray:
    """For each of `names`, its code: by default, its rank among the distinct ones."""
    code_of = numbering(names) if code_of is None else code_of
    return np.fromiter(map(code_of.__getitem__, names), np.int64, len(names))
