"""The decisions that are among the answers: those of reviewers, and those a source marks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, BoolArray, IntArray
from aggregation_hub.errors import nearest
from aggregation_hub.model import Annotations, Dataset, Gold
from aggregation_hub.model.review import ReviewPolicy
from aggregation_hub.wording import counted, quoted

_MOST = 0.5
_ENOUGH_TO_TELL = 10
"""In a smaller question, a reviewer may well have had to decide most items."""


def find_decisions(annotations: Annotations[Any], policy: ReviewPolicy) -> BoolArray:
    """For each answer, whether it is a decision and not a vote."""
    is_decision = policy.are_reviewers(annotations.worker_ids)[annotations.workers]
    if (marks := annotations.columns.get("decision")) is not None:
        is_decision |= pd.Series(marks).eq(True).to_numpy()
    return is_decision


def latest_decisions(
    annotations: Annotations[Any], policy: ReviewPolicy, warn: Callable[[str], None]
) -> Gold[Any]:
    """Each item's latest of these answers. Without times, the reviewer named first prevails."""
    rows = np.arange(len(annotations))
    times = np.zeros(len(rows), dtype=np.int64)
    if "timestamp" in annotations.columns:
        times = annotations.columns["timestamp"][rows].astype("datetime64[us]").astype(np.int64)
    seniority = _seniority(annotations.worker_ids[annotations.workers[rows]], policy)
    rows = rows[np.lexsort((seniority, times, annotations.items[rows]))]
    items = annotations.items[rows]
    last = rows[np.diff(items, append=annotations.item_count) > 0]
    decided = Gold(annotations.items[last], annotations.values.take(last))

    final_codes = decided.values.codes[np.searchsorted(decided.items, items)]
    if len(disputed := np.unique(items[annotations.values.codes[rows] != final_codes])):
        warn(
            f"Reviewers differ on {counted(len(disputed), 'item')} of "
            f"{quoted(annotations.question)}, such as {quoted(annotations.item_ids[disputed[0]])}. "
            "The latest answer counts or, without times, that of the reviewer named first."
        )
    return decided


def _seniority(deciders: "pd.Index[str]", policy: ReviewPolicy) -> IntArray:
    """Highest for the first of the reviewers, and lowest for someone who is none of them."""
    names = list(dict.fromkeys(name.lower() for name in policy.reviewers))
    return np.asarray(pd.Index(names[::-1], dtype=TEXT_DTYPE).get_indexer(deciders.str.lower()))


def warn_of_busy_reviewers(
    annotations: Annotations[Any], policy: ReviewPolicy, warn: Callable[[str], None]
) -> None:
    """Points out a reviewer who seems to be labelling as a worker."""
    is_reviewer = policy.are_reviewers(annotations.worker_ids)
    is_busy = annotations.answers_per_worker > max(_MOST * annotations.item_count, _ENOUGH_TO_TELL)
    for worker in annotations.worker_ids[is_reviewer & is_busy]:
        warn(
            f"The reviewer {quoted(worker)} has answered most items of "
            f"{quoted(annotations.question)}, and each of those answers is final. If they label "
            "like everyone else, name another account as the reviewer."
        )


def warn_of_absent_reviewers(
    dataset: Dataset, policy: ReviewPolicy, warn: Callable[[str], None]
) -> None:
    """Points out a reviewer whom the source does not know, since the name may be misspelt."""
    if not policy.reviewers:
        return
    people = {worker for each in dataset.questions for worker in each.worker_ids}
    people.update(dataset.roster.workers if dataset.roster else ())
    present = {person.lower() for person in people}
    for name in policy.reviewers:
        if name.lower() not in present:
            meant = nearest(name, people)
            hint = f" The nearest name is {quoted(meant)}." if meant else ""
            warn(f"The reviewer {quoted(name)} has not answered anything yet.{hint}")
