"""What one cell of text may hold: a list, an object, or several values joined by a separator."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

MISSING = ("NA", "NaN", "nan", "NULL", "#N/A", "<NA>")
"""How R, pandas and spreadsheets write an empty cell."""


def parse_cell(text: str) -> Any:
    """A cell's list or object, as JSON or as Python prints it. Any other cell stays text.

    >>> parse_cell("['a' 'b']"), parse_cell('{"a": 1}'), parse_cell("[NONE]")
    (['a', 'b'], {'a': 1}, '[NONE]')
    """
    if not text.startswith(("[", "{")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        # NumPy prints no commas, without which Python would join the names into one.
        printed = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", text))
        return json.loads(json.dumps(sorted(printed) if isinstance(printed, set) else printed))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def parse_list(text: str) -> list[Any] | None:
    """A cell's list, or the ticked ones of an object of check boxes. None for any other cell."""
    parsed = parse_cell(text)
    if isinstance(parsed, dict):
        is_boxes = parsed and all(isinstance(value, bool) for value in parsed.values())
        return [name for name, ticked in parsed.items() if ticked] if is_boxes else None
    return parsed if isinstance(parsed, list) else None


def as_records(value: Any) -> list[dict[str, Any]] | None:
    """A list of objects, also where it is stored as an object of lists, as Hugging Face does.

    >>> as_records({"a": [1, 2], "b": [3, 4]})
    [{'a': 1, 'b': 3}, {'a': 2, 'b': 4}]
    """
    if isinstance(value, list):
        return value if all(isinstance(member, dict) for member in value) else None
    if not isinstance(value, dict) or not all(isinstance(each, list) for each in value.values()):
        return None
    if len(set(map(len, value.values()))) != 1:
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]


def separates(separator: str, texts: Iterable[str]) -> bool:
    """Whether texts use `separator` between values, and not only inside one like "Size, fit".

    The sign is that the same piece occurs in two different texts.
    """
    pieces = Counter(
        piece for text in set(texts) for piece in {part.strip() for part in text.split(separator)}
    )
    return any(count > 1 for piece, count in pieces.items() if piece)
