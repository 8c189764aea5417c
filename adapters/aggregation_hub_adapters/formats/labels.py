"""Labels as people type them: lists in one cell, decimal commas, and aliases."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from aggregation_hub import KINDS, InputError, Values, as_text, quoted

DEFAULT_KIND = "choice"
"""What a column is read as if no kind recognises its cells."""

_NUMBER = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_SAMPLE = 1_000
"""A column with no list in this many of its first rows is taken to hold none."""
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


def is_plain_choice(values: Values[Any] | type[Values[Any]]) -> bool:
    """Whether a kind's label is one class, with no order among classes, about a single item."""
    return values.one_class and values.right_or_wrong and not values.on_pairs


def infer_kind(cells: "pd.Series[Any]", separator: str | None) -> str:
    """The first kind that recognises a typical cell. `separator` is the platform's, for lists."""
    example = _typical_label(cells, separator)
    for kind, values in KINDS.items():
        if not values.on_pairs and values.recognises(example):
            return kind
    return DEFAULT_KIND


def _typical_label(cells: "pd.Series[Any]", separator: str | None) -> Any:
    """A label in JSON form: the first list with members if cells hold lists, or the first cell."""
    if separator and _separates(separator, distinct := as_text(cells).unique()):
        return next(filter(None, distinct)).split(separator)
    sample = as_text(cells.head(_SAMPLE)).unique()
    if any(_parse_list(text) is not None for text in sample):
        members: list[Any] = next(filter(None, map(_parse_list, as_text(cells).unique())), [])
        return [_region(member) if isinstance(member, dict) else member for member in members]
    first = next(filter(None, sample), "")
    with suppress(ValueError, RecursionError):
        if not isinstance(parsed := json.loads(first), list):
            return parsed
    return first


def tidy(
    cells: "pd.Series[Any]",
    values: type[Values[Any]],
    alias: Mapping[str, str],
    decimal: str | None,
) -> "pd.Series[Any]":
    """Cells as the kind reads them. Where there is nothing to do, they are not even copied."""
    is_text = not pd.api.types.is_numeric_dtype(cells)
    if not (alias or values.is_list or (values.numeric and is_text)):
        return cells
    codes, distinct = pd.factorize(as_text(cells))
    texts = [alias.get(text, text) for text in distinct]
    if values.numeric:
        if missing := next((text for text in texts if text in MISSING), None):
            raise InputError(
                f'"{missing}" is no number. If it means no answer, add --alias "{missing}=".'
            )
        texts = _with_decimal_points(texts, decimal)
    elif values.many_classes:
        texts = _as_lists(texts)
    if values.is_list:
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
    """A region from another platform, with its keys as the hub spells them."""
    region = {_REGION_KEYS.get(key, key): value for key, value in member.items()}
    with suppress(KeyError, TypeError):
        region.setdefault("end", region["start"] + region["length"])
    with suppress(KeyError, TypeError, ValueError):
        (region["label"],) = region["labels"]
    return region


def _class_of(member: Any) -> Any:
    return _region(member).get("label") if isinstance(member, dict) else member


def _separates(separator: str, texts: Iterable[str]) -> bool:
    """Whether cells use `separator` between classes, and not only inside one like "Size, fit".

    The sign is that the same piece occurs in two different cells.
    """
    pieces = Counter(
        piece for text in texts for piece in {part.strip() for part in text.split(separator)}
    )
    return any(count > 1 for piece, count in pieces.items() if piece)


def _as_lists(texts: list[str]) -> list[str]:
    """Each cell as a JSON list of the classes that it names."""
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
    """A cell's list as JSON, with aliases applied and regions respelt. Other cells stay as is."""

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
    """The numbers with a decimal point and no thousands separator.

    Unless `decimal` names the mark, clear cases such as 2,5 settle ambiguous ones such as 1,250.
    """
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
