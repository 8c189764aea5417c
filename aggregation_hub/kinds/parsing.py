"""Reads the parts of structured labels."""

import json
from collections.abc import Mapping
from typing import Any

_LARGEST_NUMBER = 1e15
"""Near this a float stops telling one pixel from the next."""


def parse_list(text: str) -> list[Any]:
    """A cell that must hold a JSON list."""
    parsed = json.loads(text)
    if not isinstance(parsed, list):
        raise ValueError("not a list")
    return parsed


def parse_name(name: object) -> str:
    """The name of a class inside a structured label."""
    if not isinstance(name, str | int) or not str(name).strip():
        raise ValueError("a label that is not a name")
    return str(name).strip()


def parse_number(number: Any) -> float:
    """A coordinate or another measure inside a structured label."""
    parsed = float(number)
    if not abs(parsed) < _LARGEST_NUMBER:
        raise ValueError("a number that is not in range")
    return parsed


def parse_image_size(fields: Mapping[str, Any]) -> tuple[float, ...]:
    """The width and height of which a region's measures are percentages, or () for pixels."""
    size = tuple(map(parse_number, fields.get("image_size") or ()))
    if len(size) not in (0, 2) or min(size, default=1) < 1:
        raise ValueError("an image_size that is not a width and a height")
    return size
