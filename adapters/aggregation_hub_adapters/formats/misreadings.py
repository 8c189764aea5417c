"""Signs that a file was read otherwise than it was meant, each with the flag that mends it."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np

from aggregation_hub import Annotations, Dataset, counted, quoted
from aggregation_hub_adapters.formats.labels import MISSING

_FEW_WORKERS = 1_000
"""Beyond this, a platform gave the workers their names, and nobody mistyped one."""


def warn_of_misreadings(dataset: Dataset, warn: Callable[[str], None], *, files: int) -> None:
    """For all the answers together, read from this many files."""
    for annotations in dataset.questions:
        _warn_of_spellings(annotations, warn)
        if annotations.item_ids[-1_000:].str.fullmatch(r"\d[.,]\d+E\+1\d").any():
            warn(
                "Some item ids look like 1.23457E+17. A spreadsheet has rounded them, which can "
                "make several items one. Use the file as it was before, or store the ids as text."
            )
        repeats = annotations.dropped.get("answered again later", 0)
        if files > 1 and repeats and annotations.worker_count == 1:
            warn(
                f"All {counted(files, 'file')} name the same worker, so only the latest answer on "
                "each item counts. If each file is another person's, add --worker-from-file."
            )
        elif repeats > len(annotations) / 4:
            warn(
                f"Of the answers to {quoted(annotations.question)}, {repeats:,} were dropped as "
                "repeats. If they are about different items, name the whole key with --item A,B."
            )
        elif annotations.worker_count > 1 and len(annotations) == annotations.item_count:
            warn(
                f"No item has more than one answer to {quoted(annotations.question)}. If some "
                "should, name what identifies an item with --item or --join-on."
            )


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
    elif any(re.match(r"\[\s*\{", label) for label in labels):
        is_other = True
        advice = "they are regions, give each start and end, or x, y, width and height"
    else:
        pieces = (re.split(r"\s*[|;,\n]\s*", label) for label in labels)
        is_other = any(len(each) > 1 and labels.intersection(each) for each in pieces)
        advice = "a cell lists several, add --kind multilabel"
    if is_other:
        warn(f"The answers to {quoted(annotations.question)} were read as classes. If {advice}.")


def _warn_of_spellings(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Tells of labels, and of workers, that differ only in case, spacing or form."""
    if annotations.worker_count <= _FEW_WORKERS:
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
    for label in MISSING:
        if label in uses:
            warn(f'"{label}" was read as a label. If it means no answer, add --alias "{label}=".')
    flags = [f"--alias {_for_a_shell(f'{old}={new}')}" for new, old in _near_duplicates(uses)]
    if flags:
        warn(
            f"Some labels of {quoted(annotations.question)} are nearly the same, and were kept "
            f"apart. To merge them, add: {' '.join(flags[:10])}{' ...' if len(flags) > 10 else ''}"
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
