"""Finds what a labeling config refers to in a task's data."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_STEP = re.compile(r"[^.\[\]]+")


def found_at(data: Mapping[str, Any], path: str) -> Any:
    """What a task's data holds at a path, or None.

    >>> found_at({"turns": [{"text": "Hi"}]}, "turns[0].text")
    'Hi'
    """
    if path in data:
        return data[path]
    found: Any = data
    for step in _STEP.findall(path):
        found = unflattened(found)
        try:
            found = found[int(step) if isinstance(found, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return found


def field_of(path: str) -> str:
    """The data field that a path starts in."""
    return re.split(r"[.\[]", path, maxsplit=1)[0]


def unflattened(value: Any) -> Any:
    """A list or an object, which a flat export has turned into JSON text. Else the value itself."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
