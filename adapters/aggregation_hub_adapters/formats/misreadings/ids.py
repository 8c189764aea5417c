"""Signs that the wrong columns were taken for the item or the worker."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from aggregation_hub import Annotations, Dataset, counted, quoted

_LAST_IDS = 1_000
"""This many item ids are searched for a spreadsheet's rounding, which affects most if any."""
_REPEAT_SHARE = 0.25
"""More repeats than this, per answer kept, suggest that the item's key is incomplete."""
_MANY_ANSWERS = 20
"""From this many answers on, it is no chance if each has a worker of its own."""
_DROPPED_SHARE = 1 / 3
"""Losing this share of the rows for one reason is worth a look."""
_REMEDIES = {
    "no worker": "If another column names the workers, choose it with --worker.",
    "no item": "If an item is named only in its first row, fill it down. Or choose it with --item.",
    "no answer": "If the answers are in another column, choose it with --label.",
}


def warn_of_ids(annotations: Annotations[Any], warn: Callable[[str], None], *, files: int) -> None:
    """Warns of rounded ids, many repeats, a single worker, and answers that never meet."""
    question = quoted(annotations.question)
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
            f"Of the answers to {question}, {repeats:,} were dropped as repeats. If they are about "
            "different items, name the whole key with --item A,B. If they are by different "
            "people, choose their column with --worker."
        )
    elif annotations.worker_count == 1 and len(annotations) > 1:
        warn(
            f"All answers to {question} are by one worker, {quoted(annotations.worker_ids[0])}, so "
            "there is nothing to compare. Add the others' files, or choose a column with --worker."
        )
    elif annotations.worker_count > 1 and len(annotations) == annotations.item_count:
        warn(
            f"No item has more than one answer to {question}. If some "
            "should, name what identifies an item with --item or --join-on."
        )
    elif annotations.worker_count == len(annotations) >= _MANY_ANSWERS:
        warn(
            f"No worker has more than one answer to {question}, so none can be judged. If these "
            "are the ids of answers, choose the workers' column with --worker."
        )


def warn_of_dropped_rows(dataset: Dataset, warn: Callable[[str], None]) -> None:
    """Warns if a large share of the rows was dropped for one reason, other than as repeats."""
    for annotations in filter(len, dataset.questions):
        dropped = Counter(annotations.dropped)
        rows = len(annotations) + dropped.total()
        for reason, remedy in _REMEDIES.items():
            # Of several questions, one may well be optional.
            is_expected = reason == "no answer" and len(dataset.questions) > 1
            if dropped[reason] > max(1, _DROPPED_SHARE * rows) and not is_expected:
                warn(f"Of {rows:,} rows, {dropped[reason]:,} have {reason}. {remedy}")
    answers = sum(map(len, dataset.questions))
    for reason, count in dataset.dropped.items():
        if count > answers > 0:
            warn(f"More was dropped than kept: {count:,} {reason}. Is this the right export?")
