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
from aggregation_hub_adapters.formats.labels import MISSING, is_plain_choice

_FEW_WORKERS = 1_000
"""Beyond this, a platform gave the workers their names, and nobody mistyped one."""
_LAST_IDS = 1_000
"""This many item ids are searched for a spreadsheet's rounding, which affects most if any."""
_REPEAT_SHARE = 0.25
"""More repeats than this, per answer kept, suggest that the item's key is incomplete."""
_FEW_CLASSES = 8
"""Fewer different labels than this are taken for classes, whatever they look like."""
_MANY_CLASSES = 100
"""Short labels can be free text or measurements only if there are at least this many."""
_SENTENCE_LENGTH = 20
"""Labels with this many characters on average read like sentences."""
_UNIQUE_SENTENCES, _UNIQUE_WORDS = 0.4, 0.8
"""In free text, at least this share of answers is given only once. Short labels need the
higher share, because a large set of classes has rare ones too."""
_MAX_WORKER_WARNINGS = 3
_MAX_ALIAS_FLAGS = 10


def warn_of_misreadings(dataset: Dataset, warn: Callable[[str], None], *, files: int) -> None:
    """Warns of signs of a misreading in a dataset, which was read from `files` files."""
    for annotations in dataset.questions:
        _warn_of_spellings(annotations, warn)
        if annotations.item_ids[-_LAST_IDS:].str.fullmatch(r"\d[.,]\d+E\+1\d").any():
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
        elif repeats > _REPEAT_SHARE * len(annotations):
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
    if not is_plain_choice(annotations.values) or len(labels) < _FEW_CLASSES:
        return None
    unique_share = (np.bincount(annotations.values.codes) == 1).sum() / len(annotations)
    if sum(map(len, labels)) >= _SENTENCE_LENGTH * len(labels):
        is_free_text = unique_share >= _UNIQUE_SENTENCES
    else:
        is_free_text = unique_share >= _UNIQUE_WORDS and len(labels) >= _MANY_CLASSES
    if not is_free_text:
        return None
    return (
        f"{quoted(annotations.question)} looks like free text, not classes: it has "
        f"{len(labels):,} different labels in {len(annotations):,} answers. Read it with --kind "
        "text or --kind number, choose another column with --label, or insist with --kind choice."
    )


def warn_of_kinds(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Warns if answers that were taken for choices look like another kind."""
    if not is_plain_choice(annotations.values):
        return
    labels = set(annotations.values.labels)
    # Among a few numbers, only a true fraction suggests a measurement. Among many, any mark does.
    measure = r"[.,]0*[1-9]" if len(labels) < _FEW_CLASSES else r"[.,-]"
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
        for usual, other in islice(
            _near_duplicates(Counter(annotations.worker_ids)), _MAX_WORKER_WARNINGS
        ):
            warn(
                f"{quoted(usual)} and {quoted(other)} count as two workers. If one, edit the name."
            )
    values = annotations.values
    if not (is_plain_choice(values) or values.many_classes) or annotations.declared_labels:
        return
    uses: Counter[str] = Counter()
    counts = np.bincount(values.codes, minlength=len(values.labels)).tolist()
    for label, count in zip(values.labels, counts, strict=True):
        uses.update(dict.fromkeys(values.classes(label), count))
    for label in MISSING:
        if label in uses:
            warn(f'"{label}" was read as a label. If it means no answer, add --alias "{label}=".')
    flags = [f"--alias {_for_a_shell(f'{old}={new}')}" for new, old in _near_duplicates(uses)]
    if flags:
        shown = flags[:_MAX_ALIAS_FLAGS] + (["..."] if len(flags) > _MAX_ALIAS_FLAGS else [])
        warn(
            f"Some labels of {quoted(annotations.question)} are nearly the same, and were kept "
            f"apart. To merge them, add: {' '.join(shown)}"
        )


def _near_duplicates(uses: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pairs of the most used spelling of a name and a rarer spelling of it."""
    usual: dict[str, str] = {}
    for name, _ in uses.most_common():
        form = re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", normalize("NFKC", name).casefold())
        form = re.sub(r"[\s\u200b\ufeff]|(?<=[^\W\d])[_-](?=\w)", "", form)
        if usual.setdefault(form, name) != name:
            yield usual[form], name


def _for_a_shell(word: str) -> str:
    return shlex.quote("".join(each if each.isprintable() else "?" for each in word))
