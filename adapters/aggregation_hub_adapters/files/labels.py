"""Labels as people type them: lists in one cell, decimal commas, and other spellings."""

import ast
import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from aggregation_hub import Annotations, InputError, as_text, quoted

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
_MISSING = ("NA", "NaN", "nan", "NULL", "#N/A", "<NA>")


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
        if missing := next((text for text in texts if text in _MISSING), None):
            raise InputError(
                f'"{missing}" is no number. If it means no answer, add --alias "{missing}=".'
            )
        texts = _with_decimal_points(texts, decimal)
    elif kind == "multilabel":
        texts = _as_lists(texts)
    if kind in _LISTS:
        texts = [_as_json(text, alias) for text in texts]
    return pd.Series(pd.array(texts, dtype="str").take(codes), index=cells.index)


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
            return list(map(renamed, member))
        return alias.get(str(member).strip(), member)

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


def free_text_problem(annotations: Annotations[Any]) -> str | None:
    """Why answers that were taken for choices cannot be choices, if so."""
    labels = annotations.values.labels
    if annotations.kind != "choice" or len(labels) < 8:
        return None
    unique_share = (np.bincount(annotations.values.codes) == 1).sum() / len(annotations)
    wordy = sum(map(len, labels)) >= 20 * len(labels)
    if unique_share < (0.4 if wordy else 0.8) or not (wordy or len(labels) >= 100):
        return None
    return (
        f"{quoted(annotations.question)} looks like free text, not classes: it has "
        f"{len(labels):,} different labels in {len(annotations):,} answers. Read it with --kind "
        "text or --kind number, choose another column with --label, or insist with --kind choice."
    )


def warn_of_kinds(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """For answers that were taken for choices, but look like another kind."""
    labels = set(annotations.values.labels if annotations.kind == "choice" else ())
    measure = r"[.,]0*[1-9]" if len(labels) < 8 else r"[.,-]"
    if all(re.fullmatch(r"[+-]?\d+([.,]\d+)?", label) for label in labels):
        is_other = any(re.search(measure, label) for label in labels)
        advice = "they are measurements, add --kind number"
    else:
        pieces = (re.split(r"\s*[|;,\n]\s*", label) for label in labels)
        is_other = any(len(each) > 1 and labels.intersection(each) for each in pieces)
        advice = "a cell lists several, add --kind multilabel"
    if is_other:
        warn(f"The answers to {quoted(annotations.question)} were read as classes. If {advice}.")


def warn_of_spellings(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Tells of labels, and of workers, that differ only in case, spacing or form."""
    if annotations.worker_count <= _SAMPLE:
        for usual, other in islice(_near_duplicates(Counter(annotations.worker_ids)), 3):
            warn(
                f"{quoted(usual)} and {quoted(other)} count as two workers. If one, edit the name."
            )
    if annotations.kind not in ("choice", "multilabel") or annotations.declared_labels:
        return
    values = annotations.values
    uses: Counter[str] = Counter()
    counts = np.bincount(values.codes, minlength=len(values.labels)).tolist()
    for label, count in zip(values.labels, counts, strict=True):
        uses.update(dict.fromkeys([label] if isinstance(label, str) else label, count))
    for label in _MISSING:
        if label in uses:
            warn(f'"{label}" was read as a label. If it means no answer, add --alias "{label}=".')
    flags = [f"--alias {_for_a_shell(f'{old}={new}')}" for new, old in _near_duplicates(uses)]
    if flags:
        warn(
            f"Some labels of {quoted(annotations.question)} are nearly the same, and were kept "
            f"apart. To merge them, add: {' '.join(flags[:10])}{' ...' * (len(flags) > 10)}"
        )


def _near_duplicates(uses: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each rarer spelling, after the most used one."""
    usual: dict[str, str] = {}
    for name, _ in uses.most_common():
        form = re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", normalize("NFKC", name).casefold())
        form = re.sub(r"[\s\u200b\ufeff]|(?<=[^\W\d])[_-](?=\w)", "", form)
        if usual.setdefault(form, name) != name:
            yield usual[form], name


def _for_a_shell(word: str) -> str:
    return shlex.quote("".join(each if each.isprintable() else "?" for each in word))
