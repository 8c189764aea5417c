"""Names for the arrays that the data model is made of."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

IntArray: TypeAlias = NDArray[np.int64]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = IntArray | BoolArray | slice


def freeze(*arrays: NDArray[Any]) -> None:
    """Makes arrays read-only, so that one plugin cannot change what the next one sees."""
    for array in arrays:
        array.flags.writeable = False


def renumber(codes: IntArray, count: int) -> tuple[IntArray, BoolArray]:
    """Closes the gaps that unused codes leave. Returns the new codes, and which were in use."""
    used = np.zeros(count, dtype=bool)
    used[codes] = True
    return (codes if used.all() else (np.cumsum(used) - 1)[codes]), used
