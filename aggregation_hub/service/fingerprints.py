"""Counts the labels that differ between two runs, without keeping any item's name or label."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from aggregation_hub.result import QuestionResult, RunResult

Fingerprints: TypeAlias = Mapping[str, bytes]
"""For each question, a hash of each item's id followed by a hash of its label."""

_ROW = np.dtype([("item", "<u8"), ("label", "<u8")])


class LabelChanges(NamedTuple):
    """How many items gained a label, got another, or lost theirs, over all questions."""

    new: int
    changed: int
    removed: int


def take_fingerprints(result: RunResult) -> Fingerprints:
    return {name: _fingerprint(question) for name, question in result.questions.items()}


def count_changes(before: Fingerprints, after: Fingerprints) -> LabelChanges:
    new = changed = removed = 0
    for question in {*before, *after}:
        old, now = (np.frombuffer(each.get(question, b""), _ROW) for each in (before, after))
        shared, in_old, in_now = np.intersect1d(old["item"], now["item"], return_indices=True)
        new += len(now) - len(shared)
        changed += int((old["label"][in_old] != now["label"][in_now]).sum())
        removed += len(old) - len(shared)
    return LabelChanges(new, changed, removed)


def _fingerprint(question: QuestionResult) -> bytes:
    values = question.consensus.values
    texts = np.array([values.to_text(label) for label in values.labels], dtype=object)
    rows = np.empty(len(values), _ROW)
    rows["item"] = pd.util.hash_array(question.annotations.item_ids.to_numpy(), categorize=False)
    rows["label"] = pd.util.hash_array(texts, categorize=False)[values.codes]
    return rows.tobytes()
