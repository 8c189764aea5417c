"""Labels as people type them: lists in one cell, decimal commas, and aliases."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text, quoted

_NUMBER = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_SAMPLE = 1_000
_LISTS = ("multilabel", "taxonomy", "spans", "boxes")
_REGION_KEYS = {
    "startOffset": "start",
    "offset": "start",
    "endOffset": "end",
    "left": "x",
    "top": "y",
}
"""How MTurk and Toloka spell a region's keys."""
_OTHER_KEYS = re.compile("|".join(f'"{key}"' for key in (*_REGION_KEYS, "length", "labels")))
MISSING = ("NA", "NaN", "nan", "NULL", "#N/A", "<NA>")
"""How R, pandas and spreadsheets write an empty cell."""


def infer_kind(cells: "pd.Series[Any]", separator: str | None) -> str:
    """`choice`, unless the cells hold lists: as JSON, or with the platform's own `separator`."""
    if separator and _separates(separator, as_text(cells).unique()):
        return "multilabel"
    if not any(_parse_list(text) is not None for text in as_text(cells.head(_SAMPLE)).unique()):
        return "choice"
    lists = filter(None, map(_parse_list, as_text(cells).unique()))
    first = next(lists, [""])[0]
    if isinstance(first, dict):
        region = _region(first)
        return "spans" if "start" in region else "boxes" if "width" in region else "choice"
    return "taxonomy" if isinstance(first, list) else "multilabel"


def tidy(
    cells: "pd.Series[Any]", kind: str, alias: Mapping[str, str], decimal: str | None
) -> "pd.Series[Any]":
    """Cells as the kind reads them. Where there is nothing to do, they are not even copied."""
    is_number = kind in ("number", "rating")
    is_text = not pd.api.types.is_numeric_dtype(cells)
    if not (alias or kind in _LISTS or (is_number and is_text)):
        return cells
    codes, distinct = pd.factorize(as_text(cells))
    texts = [alias.get(text, text) for text in distinct]
    if is_number:
        if missing := next((text for text in texts if text in MISSING), None):
            raise InputError(
                f'"{missing}" is no number. If it means no answer, add --alias "{missing}=".'
            )
        texts = _with_decimal_points(texts, decimal)
    elif kind == "multilabel":
        texts = _as_lists(texts)
    if kind in _LISTS:
        texts = [_as_json(text, alias) for text in texts]
    return pd.Series(pd.array(texts, dtype="str").take(codes), index=cells.index)


def with_aliases(cells: "pd.Series[Any]", alias: Mapping[str, str]) -> "pd.Series[Any]":
    """Cells of any kind, with each class replaced by its alias, inside lists too."""
    if not alias:
        return cells
    return as_text(cells).map(lambda text: _as_json(alias.get(text, text), alias))


def _parse_list(text: str) -> list[Any] | None:
    """A list as JSON or as pandas saves one, or the ticked ones of an object of check boxes."""
    if not text.startswith(("[", "{")):
        return None
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        try:
            # NumPy prints no commas, without which Python would join the names into one.
            parsed = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", text))
            json.dumps(parsed := sorted(parsed) if isinstance(parsed, set) else parsed)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    if isinstance(parsed, dict):
        is_boxes = parsed and all(isinstance(value, bool) for value in parsed.values())
        return [name for name, ticked in parsed.items() if ticked] if is_boxes else None
    return list(parsed)


def _region(member: dict[str, Any]) -> dict[str, Any]:
    region = {_REGION_KEYS.get(key, key): value for key, value in member.items()}
    with suppress(KeyError, TypeError):
        region.setdefault("end", region["start"] + region["length"])
    with suppress(KeyError, TypeError, ValueError):
        (region["label"],) = region["labels"]
    return region


def _class_of(member: Any) -> Any:
    return _region(member).get("label") if isinstance(member, dict) else member


def _separates(separator: str, texts: Iterable[str]) -> bool:
    """Whether a piece also turns up in other company, as the halves of "Size, fit" do not."""
    pieces = Counter(
        piece for text in texts for piece in {part.strip() for part in text.split(separator)}
    )
    return any(count > 1 for piece, count in pieces.items() if piece)


def _as_lists(texts: list[str]) -> list[str]:
    bare = [text for text in texts if not text.startswith("[")]
    separators = "\r\n|" + "".join(mark for mark in ";," if _separates(mark, bare))

    def as_list(text: str) -> str:
        names = _parse_list(text)
        if names is None and (not text or text.startswith("[")):
            return text
        if names is None:
            names = [name for name in re.split(f"[{separators}]", text) if name.strip()]
        return json.dumps(names)

    return list(map(as_list, texts))


def _as_json(text: str, alias: Mapping[str, str]) -> str:
    def renamed(member: Any) -> Any:
        if isinstance(member, dict):
            return (region := _region(member)) | {"label": renamed(region.get("label"))}
        if isinstance(member, list):
            # A class whose alias is empty was no answer.
            kept = (each for each in member if alias.get(str(_class_of(each)).strip()) != "")
            return list(map(renamed, kept))
        return alias.get(str(member).strip(), member)

    if not alias and text.startswith('[{"') and not _OTHER_KEYS.search(text):
        return text
    with suppress(RecursionError):
        if (members := _parse_list(text)) is not None:
            return json.dumps(renamed(members), ensure_ascii=False)
    return text


def _with_decimal_points(texts: list[str], decimal: str | None) -> list[str]:
    """Numbers such as 2,5 show which mark is meant, and so settle ones such as 1,250."""
    texts = [re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text).replace("\u2212", "-") for text in texts]
    if decimal is None and not any("," in text for text in texts):
        return texts
    fits = [[mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)] for text in texts]
    shown = {decimal} if decimal else {marks[0] for marks in fits if len(marks) == 1}
    numbers = []
    for text, marks in zip(texts, fits, strict=True):
        if len(marks) == 2 and re.search("[.,]", text):
            if len(shown) != 1:
                raise InputError(
                    f"the mark in the number {quoted(text)} could set off decimals or thousands. "
                    "Name the decimal mark with --decimal comma or --decimal point."
                )
            marks = list(shown)
        if marks == ["comma"]:
            text = text.replace(".", "").replace(",", ".")
        numbers.append(text.replace(",", "") if marks else text)
    return numbers
