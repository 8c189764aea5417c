"""How large input may be. docs/reference/reading.md states the limits, all far above real use."""

from aggregation_hub import InputError

MAX_CELL = 10_000_000
MAX_COLUMNS = 20_000
MAX_GAPS = 50_000_000
"""Cells that a file leaves out, but that its table would have to hold."""
MAX_TEXT = 2_000_000_000
"""Characters in a table whose file may store a repeated text only once."""
MAX_DEPTH = 100
MAX_PIXELS = 100_000_000
"""In an image that has a mask."""
MAX_EXPANSION = 250
FREE_EXPANSION = 100_000_000
"""Up to this many bytes, a compressed file may expand by any factor."""


def cell_too_large() -> InputError:
    return InputError(
        f"a cell is over the limit of {MAX_CELL:,} bytes. Is a closing quote missing? "
        "If not, put a link in the cell instead of the content."
    )


def too_deep(what: str = "JSON") -> InputError:
    return InputError(f"the {what} is nested deeper than the limit of {MAX_DEPTH}. Flatten it.")


def check_shape(rows: int, columns: int, cells: int) -> None:
    """Refuses a table that is too wide, or that only `cells` cells are spread over."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"there are {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save the answers with a row each, as item, worker and label."
        )
    if rows * columns - cells > MAX_GAPS:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns leave more empty cells than the limit of "
            f"{MAX_GAPS:,}. Delete stray cells, or save the answers with a row each."
        )


def check_text(characters: int) -> None:
    if characters > MAX_TEXT:
        raise InputError(
            f"the cells hold more text than the limit of {MAX_TEXT:,} characters. "
            "Leave out the long texts, or save the answers as Parquet."
        )


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"a mask is on an image of {width:,} by {height:,} pixels, and the limit is "
            f"{MAX_PIXELS:,}. Export polygons instead."
        )


def check_expansion(expanded: int, compressed: int) -> None:
    if expanded > max(FREE_EXPANSION, MAX_EXPANSION * compressed):
        raise InputError(
            f"the file expands to more than the limit of {MAX_EXPANSION} times its compressed "
            "size. If it is sound, save it as uncompressed CSV."
        )
