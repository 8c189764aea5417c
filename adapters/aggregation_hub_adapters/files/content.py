"""Finds the text that `init` suggests learning from."""

import json

import pandas as pd

from aggregation_hub import Dataset
from aggregation_hub.provisional import TEXT_DTYPE

_SAMPLE = 100
_LEAST_CHARACTERS = 20
"""Shorter cells are more likely to be codes, names or dates."""
_LINK_OR_CODE = r"[!-~]*|data:.*"
"""Matches a cell of ASCII without a space, or an inline file."""


def suggest_content(dataset: Dataset) -> str:
    """A comment for a spec that names the items' longest text, if choices are about one."""
    if not any(each.kind == "choice" for each in dataset.questions):
        return ""
    lengths = {str(name): _usual_length(cells) for name, cells in dataset.items.items()}
    field = max(lengths, key=lengths.__getitem__, default=None)
    if field is None or lengths[field] < _LEAST_CHARACTERS:
        return ""
    line = f"# content: {json.dumps(field, ensure_ascii=False)}".replace("${", "$${")
    return f"{line:<27} # learn from the text too; needs aggregation-hub[content]\n"


def _usual_length(cells: "pd.Series[str]") -> float:
    """The mean length of the first cells. Only prose counts."""
    first = cells.head(_SAMPLE).tolist()
    texts = pd.Series([cell if isinstance(cell, str) else "" for cell in first], dtype=TEXT_DTYPE)
    is_prose = ~texts.str.fullmatch(_LINK_OR_CODE) & ~texts.str.startswith(("{", "["))
    return float(texts[is_prose].str.len().sum() / max(len(texts), 1))
