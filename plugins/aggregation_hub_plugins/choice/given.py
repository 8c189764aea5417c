"""Who gave which label on each item, laid out for the two sums that a step of EM takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from aggregation_hub import Annotations, Choices, FloatArray, IntArray, Shape
from aggregation_hub_plugins.choice.posterior import incidence, working_precision

COMPILED_FROM = 5_000_000
"""In answers. On fewer, importing numba and compiling take longer than they save."""
_WIDEST_COMPILED = 32
"""In columns. The compiled loop is for short rows, which scipy is slow to add."""


@dataclass(frozen=True, eq=False)
class Given:
    """A block's answers, each of which joins an item to a cell: a worker with a label."""

    items_by_cells: Any
    """Sparse, in the order of the cells. A sum then reads or writes the workers' tables from end to
    end, which is up to three times as fast once those outgrow the cache."""
    cells_by_items: Any
    is_large: bool

    @classmethod
    def of(cls, block: Annotations[Choices], cells: IntArray, whole: Shape) -> Self:
        """`cells` has a number for each answer, which is below the workers times the labels."""
        width = block.worker_count * len(block.values.labels)
        table = incidence(block, cells, width, working_precision(whole)).tocsc().tocoo()
        return cls(table, table.T, whole.answer_count >= COMPILED_FROM)

    @property
    def dtype(self) -> Any:
        return self.items_by_cells.dtype

    def by_item(self, of_cells: FloatArray) -> FloatArray:
        """For each item, the sum of the rows of its answers' cells."""
        return self._product(self.items_by_cells, of_cells)

    def by_cell(self, of_items: FloatArray) -> FloatArray:
        """For each cell, the sum of the rows of its answers' items."""
        return self._product(self.cells_by_items, of_items)

    def _product(self, ones: Any, table: FloatArray) -> FloatArray:
        table, width = np.ascontiguousarray(table, self.dtype), table.shape[1]
        if self.is_large and width <= _WIDEST_COMPILED and (compiled := _compiled_product()):
            return compiled(ones, table)
        return np.asarray(ones @ table).reshape(-1, width)


@cache
def _compiled_product() -> Callable[[Any, FloatArray], FloatArray] | None:
    """The product of the extra `fast`, if numba is installed and able to compile."""
    try:
        import numba
    except ImportError:  # It raises this too beside a release of numpy that it does not know.
        return None
    from aggregation_hub_plugins.choice.compiled import product

    return None if numba.config.DISABLE_JIT else product
