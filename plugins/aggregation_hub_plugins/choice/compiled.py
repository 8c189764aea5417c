"""A sparse table of ones times a table with short rows, compiled by numba.

scipy adds such rows one number at a time, and so does a plain loop in numba. Adding each row as one
vector takes under half the time. The sums are added in scipy's order, so the results are the same.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from aggregation_hub import FloatArray


def product(ones: Any, table: FloatArray) -> FloatArray:
    """`ones @ table`, for a `coo_array` whose entries are all 1 and a contiguous table."""
    if ones.shape[1] != len(table):  # The compiled loop checks no bounds.
        raise ValueError(f"cannot multiply tables of the shapes {ones.shape} and {table.shape}")
    sums = np.zeros((ones.shape[0], table.shape[1]), table.dtype)
    _row_adder(table.shape[1])(sums, ones.row, table, ones.col)
    return sums


@cache
def _row_adder(width: int) -> Callable[..., None]:
    """Compiles `sums[targets[n]] += table[sources[n]]`, for rows of exactly this width."""

    def add_row(typing: Any, sums: Any, target: Any, table: Any, source: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            row_type = ir.VectorType(context.get_data_type(sums.dtype), width)
            alignment = sums.dtype.bitwidth // 8

            def row_at(array_type: Any, array: Any, offset: Any) -> Any:
                first = context.make_array(array_type)(context, builder, array).data
                return builder.bitcast(builder.gep(first, [offset]), row_type.as_pointer())

            sum_at, term_at = row_at(sums, *arguments[:2]), row_at(table, *arguments[2:])
            so_far, term = (builder.load(at, align=alignment) for at in (sum_at, term_at))
            builder.store(builder.fadd(so_far, term), sum_at, align=alignment)

        return numba.void(sums, numba.intp, table, numba.intp), emit

    add_at_offsets = intrinsic(add_row)

    def add_rows(sums: FloatArray, targets: Any, table: FloatArray, sources: Any) -> None:
        for entry in range(len(targets)):
            add_at_offsets(sums, targets[entry] * width, table, sources[entry] * width)

    compiled: Callable[..., None] = numba.njit(add_rows, nogil=True)
    return compiled
