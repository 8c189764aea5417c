"""Reads the parts of structured labels."""

import json
from typing import Any


def parse_list(text: str) -> list[Any]:
    """A cell that must hold a JSON list."""
    parsed = json.loads(text)
    if not isinstance(parsed, list):
        raise ValueError("not a list")
    return parsed


def parse_name(name: object) -> str:
    """The name of a class inside a structured label."""
    if not isinstance(name, str | int) or not str(name).strip():
        raise ValueError("not a name")
    return str(name).strip()
