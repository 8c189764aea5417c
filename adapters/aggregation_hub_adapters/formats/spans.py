"""Holds a table's spans to the text that they mark."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from aggregation_hub import as_text, counted, quoted
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.cells import parse_list
from aggregation_hub_adapters.formats.columns import words

_TEXT_NAMES = ("text", "sentence", "content", "document", "data")
_SHARE_ON_WORDS = 0.6
"""Spans count a text's characters if this share of them starts and ends between its words.

Positions of tokens, or of another text's characters, do that about a fifth of the time.
"""


def text_column(columns: Iterable[str]) -> str | None:
    """The one column whose name says that it holds the item's text, if there is just one."""
    found = [name for name in columns if set(words(name)[-1:]) & set(_TEXT_NAMES)]
    return found[0] if len(found) == 1 else None


def fitted_spans(
    cells: "pd.Series[Any]", texts: "pd.Series[Any]", warn: Callable[[str], None]
) -> "pd.Series[Any]":
    """The answers without spaces at their spans' ends, and without spans beyond the text.

    Where the spans do not count this text's characters, they stay as they are.
    """
    # Trimming a text would shift its positions.
    rows = list(zip(as_text(cells), texts.astype(TEXT_DTYPE).fillna(""), strict=True))
    answers = {(cell, text): parse_list(cell) or [] for cell, text in set(rows) if _is_plain(text)}
    spans = [(span, row[1]) for row in rows for span in answers.get(row, ()) if _is_span(span)]
    inside = [(span, text) for span, text in spans if span["end"] <= len(text)]
    on_words = sum(_is_between_words(span, text) for span, text in inside)
    are_characters = bool(inside) and on_words >= _SHARE_ON_WORDS * len(inside)
    if outside := len(spans) - len(inside):
        span, text = next((span, text) for span, text in spans if span["end"] > len(text))
        outcome = "They were left out" if are_characters else "Check what the positions count"
        warn(
            f"The answers have {counted(outside, 'span')} outside the text, such as one that ends "
            f"at {span['end']:,} in the {len(text):,} characters of {quoted(text)}. {outcome}."
        )
    if not are_characters:
        return cells
    fitted = {row: json.dumps(_fitted(answer, row[1])) for row, answer in answers.items() if answer}
    return pd.Series([fitted.get(row, row[0]) for row in rows], cells.index, TEXT_DTYPE)


def _is_plain(text: str) -> bool:
    """Whether there is a text, and all programs count it alike. JavaScript counts emoji twice."""
    return bool(text) and max(text) <= "\uffff"


def _is_span(span: Any) -> bool:
    match span:
        case {"start": int(start), "end": int(end)}:
            return 0 <= start <= end
    return False


def _is_between_words(span: dict[str, Any], text: str) -> bool:
    return not any(
        0 < cut < len(text) and text[cut - 1 : cut + 1].isalnum()
        for cut in (span["start"], span["end"])
    )


def _fitted(answer: list[Any], text: str) -> list[Any]:
    return [_fitted_span(span, text) if _is_span(span) else span for span in answer]


def _fitted_span(span: dict[str, Any], text: str) -> dict[str, Any]:
    if span["end"] > len(text):
        # The host leaves such a region out and counts it, and relations keep their positions.
        return {"broken": "a span outside the text"}
    marked = text[span["start"] : span["end"]]
    if not marked.strip():
        return span
    start = span["end"] - len(marked.lstrip())
    return span | {"start": start, "end": start + len(marked.strip())}
