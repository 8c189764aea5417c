"""Parquet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.loading import grid, limits


def read_parquet(content: bytes) -> pd.DataFrame:
    """A table whose columns keep their types, but for booleans and lists, which become text."""
    from pyarrow import parquet

    try:
        footer = parquet.read_metadata(pa.BufferReader(content))
        limits.check_shape(0, footer.num_columns, 0)
        groups = [footer.row_group(n) for n in range(footer.num_row_groups)]
        limits.check_expansion(sum(group.total_byte_size for group in groups), len(content))
        values = (g.column(n).num_values for g in groups for n in range(footer.num_columns))
        limits.check_expansion(sum(values), len(content))
        leaves = [footer.schema.column(n).path for n in range(footer.num_columns)]
        # Repeated text is stored once, so its real size only shows after reading it that way.
        file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=leaves)
        table = file.read()
        limits.check_expansion(sum(map(_text_size, table.columns)), 20 * len(content))
        names = [name for name in table.column_names if not _holds_media(table[name])]
        return pd.DataFrame({name: _column(table[name]) for name in names})
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"cannot read this as Parquet: {error} Write it again.") from None


def _text_size(column: pa.ChunkedArray) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_text_size, column.flatten()))
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return _text_size(pc.list_flatten(column))
    size = 0
    for chunk in column.chunks if pa.types.is_dictionary(column.type) else ():
        lengths = pc.binary_length(chunk.dictionary)
        if (pc.max(lengths).as_py() or 0) > limits.MAX_CELL:
            raise limits.cell_too_large()
        size += pc.sum(lengths.take(chunk.indices)).as_py() or 0
    return size


def _holds_media(column: pa.ChunkedArray) -> bool:
    """Bytes that are no text, such as images, which data sets keep bare or beside their path."""
    if pa.types.is_struct(column.type):
        return any(map(_holds_media, column.flatten()))
    if not pa.types.is_dictionary(column.type):
        return False
    try:
        for chunk in column.chunks:
            chunk.dictionary.cast(pa.large_string())
    except pa.ArrowInvalid:
        return True
    return False


def _column(column: pa.ChunkedArray) -> object:
    if pa.types.is_dictionary(column.type) or pa.types.is_boolean(column.type):
        column = column.cast(pa.large_string())
    elif pa.types.is_nested(column.type):
        column = pa.array(map(grid.cell_text, column.to_pylist()), pa.large_string())
    # Without this, one gap would turn 19-digit ids into floats.
    return column.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
