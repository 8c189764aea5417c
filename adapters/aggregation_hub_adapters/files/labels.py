"""Labels as people type them: lists in one cell, decimal commas, and other spellings."""

import ast
import json
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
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


def infer_kind(cells: "pd.Series[Any]", separator: str | None) -> str:
    """`choice`, unless the cells hold lists: as JSON, or with the platform's own `separator`."""
    if separator and _separates(separator, as_text(cells).unique()):
        return "multilabel"
    sample = [text for text in as_text(cells.head(_SAMPLE)).unique() if text]
    lists = [_parse_list(text) for text in sample]
    if not lists or None in lists:
        return "choice"
    first = next((members[0] for members in lists if members), "")
    if isinstance(first, dict):
        return "spans" if "start" in first else "boxes" if "width" in first else "choice"
    return "taxonomy" if isinstance(first, list) else "multilabel"


def tidy(
    cells: "pd.Series[Any]", kind: str, alias: Mapping[str, str], decimal: str | None
) -> "pd.Series[Any]":
    """Cells as the kind reads them. Where there is nothing to do, they are not even copied."""
    is_number = kind in ("number", "rating")
    is_text = not pd.api.types.is_numeric_dtype(cells)
    if not (alias or kind == "multilabel" or (is_number and is_text)):
        return cells
    codes, distinct = pd.factorize(as_text(cells))
    texts = [alias.get(text, text) for text in distinct]
    if is_number:
        texts = _with_decimal_points(texts, decimal)
    elif kind == "multilabel":
        texts = _as_lists(texts)
    if alias and kind in ("multilabel", "taxonomy", "spans", "boxes"):
        texts = [_renamed_within(text, alias) for text in texts]
    return pd.Series(pd.array(texts, dtype="str").take(codes), index=cells.index)


def _parse_list(text: str) -> list[Any] | None:
    """A list as JSON, or as pandas saves one."""
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(text))
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            names = list(ast.literal_eval(text))
            return names if all(isinstance(name, str) for name in names) else None
    return None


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


def _renamed_within(text: str, alias: Mapping[str, str]) -> str:
    def renamed(member: Any) -> Any:
        if isinstance(member, dict) and "label" in member:
            return member | {"label": renamed(member["label"])}
        if isinstance(member, list):
            return list(map(renamed, member))
        return alias.get(str(member).strip(), member)

    with suppress(ValueError, RecursionError):
        return json.dumps(renamed(json.loads(text)))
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


def warn_of_decimals(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """For answers that were taken for choices."""
    labels = annotations.values.labels if annotations.kind == "choice" else ()
    numbers = all(re.fullmatch(r"[+-]?\d+([.,]\d+)?", label) for label in labels)
    if numbers and any(re.search(r"[.,]0*[1-9]", label) for label in labels):
        warn(
            f"The answers to {quoted(annotations.question)} were read as classes. "
            "If they are measurements, add --kind number."
        )


def warn_of_spellings(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Shows the flags that would merge labels which differ only in case, spacing or form."""
    if annotations.kind not in ("choice", "multilabel") or annotations.declared_labels:
        return
    values = annotations.values
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in zip(values.labels, np.bincount(values.codes).tolist(), strict=False):
        for name in [label] if isinstance(label, str) else label:
            form = re.sub(r"(?<=\d)\.0+$", "", normalize("NFKC", name).casefold())
            spellings[re.sub(r"[\s_\u200b\ufeff]|(?<=[^\W\d])-(?=\w)", "", form)][name] += count
    flags = []
    for counts in spellings.values():
        usual, *others = sorted(counts, key=lambda name: -counts[name])
        flags += [f"--alias {_for_a_shell(f'{other}={usual}')}" for other in others]
    if flags:
        warn(
            f"Some labels of {quoted(annotations.question)} are nearly the same, and were kept "
            f"apart. To merge them, add: {' '.join(flags[:10])}{' ...' * (len(flags) > 10)}"
        )


def _for_a_shell(word: str) -> str:
    return shlex.quote("".join(each if each.isprintable() else "?" for each in word))
