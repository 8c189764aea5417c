"""Signs that answers were read as the wrong kind, or as saying that nothing applies."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from aggregation_hub import Annotations, counted, quoted
from aggregation_hub_adapters.formats.cells import parse_cell
from aggregation_hub_adapters.formats.labels import is_plain_choice

_FEW_CLASSES = 8
"""Fewer different labels than this are taken for classes, whatever they look like."""
_MANY_CLASSES = 100
"""Short labels can be free text or measurements only if there are at least this many."""
_SENTENCE_LENGTH = 20
"""Labels with this many characters on average read like sentences."""
_UNIQUE_SENTENCES, _UNIQUE_WORDS = 0.4, 0.8
"""In free text, at least this share of answers is given only once. Short labels need the
higher share, because a large set of classes has rare ones too."""
_UNSEEN_SHARE = 0.3
"""Whoever marks nothing on this share of the items that others marked may not have seen them."""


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


def json_problem(annotations: Annotations[Any]) -> str | None:
    """Says so if most of the answers that were taken for choices are JSON objects."""
    if not is_plain_choice(annotations.values):
        return None
    labels = annotations.values.labels[:_MANY_CLASSES]
    objects = [each for each in map(parse_cell, labels) if each and isinstance(each, dict)]
    if 2 * len(objects) <= len(labels):
        return None
    field = f"{annotations.question}.{next(iter(objects[0]))}"
    return (
        f"the answers to {quoted(annotations.question)} are JSON objects, such as "
        f"{quoted(labels[-1])}. Choose a field of them with --label {quoted(field)}, another "
        "column with --label, or insist with --kind choice."
    )


def warn_of_nothing(
    annotations: Annotations[Any], warn: Callable[[str], None], *, unseen: bool
) -> None:
    """Warns where "nothing applies" and "no answer" may have been taken for each other.

    `unseen` is whether the files give an empty list for an item that its worker never opened.
    """
    values = annotations.values
    if not values.can_be_empty or not len(annotations):
        return
    is_empty = np.array([not label for label in values.labels])[values.codes]
    blanks = annotations.dropped.get("no answer", 0)
    if blanks and not is_empty.any():
        warn(
            f"{quoted(annotations.question)} has {counted(blanks, 'empty cell')}, read as no "
            'answer. If that means that nothing applies, add --alias "=[]".'
        )
    if not unseen:
        return
    is_marked = np.bincount(annotations.items, ~is_empty)[annotations.items] > 0
    missed = np.bincount(annotations.workers, is_empty & is_marked)
    worker = int(missed.argmax())
    if missed[worker] > max(2, _UNSEEN_SHARE * is_marked[annotations.workers == worker].sum()):
        warn(
            f"{quoted(annotations.worker_ids[worker])} marked nothing on {missed[worker]:,.0f} "
            "items where others did, which counts as a vote for nothing. If workers did not see "
            'all items, add --alias "[]=" to read an empty list as no answer.'
        )
