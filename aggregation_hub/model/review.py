"""The review loop's settings, and what reviewers have decided."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, BoolArray, IntArray
from aggregation_hub.model.annotations import Pairs
from aggregation_hub.model.values import Values
from aggregation_hub.remote import AnyPath

ITEM_STATUSES = ("gold", "decided", "settled", "needs_answer", "needs_review")
DONE = ("gold", "decided", "settled")
"""The statuses of items on which nobody has to work any more."""

DEFAULT_TARGET = 0.95
DEFAULT_EPSILON = 0.1
"""The strictest of the three margins that the alternative annotator test's authors propose."""

_AUDIT_KEY = "hub audit sample"
"""Changing this would audit other items, and so discard every project's audit."""
_GOOD_AUDIT = 100
"""Enough items to measure accuracy to within a few points."""
_LEAST_AUDIT = 30
"""An audit of about this many items nearly always has the 20 that calibration needs."""
_USUAL_SHARE, _LARGEST_SHARE = 0.1, 0.3

USED_AS_DECISION = "used as a decision"
"""The reason under which a reviewer's answers are counted among those that do not vote."""


def suggested_audit(item_count: int) -> str:
    """A share to audit, as it is typed: a tenth, unless that gives too many items or too few.

    >>> [suggested_audit(count) for count in (0, 50, 120, 500, 10_000_000)]
    ['0.1', '0.3', '0.25', '0.1', '0.00001']
    """
    share = _USUAL_SHARE
    if item_count:
        items = np.clip(_USUAL_SHARE * item_count, _LEAST_AUDIT, _GOOD_AUDIT)
        share = min(items / item_count, _LARGEST_SHARE)
    # YAML would read 1e-05 as text.
    return np.format_float_positional(share, precision=2, fractional=False)


@dataclass(frozen=True, eq=False)
class ReviewPolicy:
    """A spec's `review`: who decides, when a label is good enough, and what to do if it is not."""

    reviewers: tuple[str, ...] = ()
    decisions: AnyPath | pd.DataFrame | None = None
    target: float = DEFAULT_TARGET
    max_answers: int = 0
    audit: float = 0.0
    epsilon: float = DEFAULT_EPSILON

    def are_reviewers(self, workers: "pd.Index[str]") -> BoolArray:
        """Which of these workers are reviewers. Names are compared in any case, as emails are."""
        if not self.reviewers:
            return np.zeros(len(workers), dtype=bool)
        return workers.str.lower().isin([name.lower() for name in self.reviewers])

    def are_audited(self, items: "pd.Index[str]") -> BoolArray:
        """Which items are in the audit. It depends on nothing but each item's own id."""
        if not self.audit:
            return np.zeros(len(items), dtype=bool)
        hashes = pd.util.hash_array(items.to_numpy(), hash_key=_AUDIT_KEY, categorize=False)
        return np.asarray(hashes / 2.0**64 < self.audit)


@dataclass(frozen=True, eq=False)
class Decisions:
    """The final labels that reviewers gave to one question, also on items that have no vote."""

    item_ids: "pd.Index[str]"
    values: Values[Any]
    pairs: Pairs | None = None


@dataclass(frozen=True, eq=False)
class Roster:
    """Who can still be asked, from a source that knows it, such as a live project."""

    workers: Collection[str]
    """Everyone who may be given an item."""
    served: pd.DataFrame
    """An `item` and a `worker` for each item that someone has answered or skipped already."""

    def workers_left(self, items: "pd.Index[str]", policy: ReviewPolicy) -> IntArray:
        """For each item, how many workers, other than reviewers, have yet to see it."""
        everyone = pd.Index(sorted(set(self.workers)), dtype=TEXT_DTYPE)
        workers = everyone[~policy.are_reviewers(everyone)]
        served = self.served[self.served["worker"].isin(workers)]
        seen_by = served.groupby("item")["worker"].nunique().reindex(items, fill_value=0)
        return np.asarray(len(workers) - seen_by, np.int64)


@dataclass(frozen=True, eq=False)
class ReviewState:
    """What the review loop knows of one question, apart from its votes."""

    policy: ReviewPolicy = field(default_factory=ReviewPolicy)
    decisions: Decisions | None = None
    roster: Roster | None = None
    checks_models: bool = False
    """Whether the audit is also the sample on which people check the models."""

    def are_decided(self, items: "pd.Index[str]") -> BoolArray:
        if self.decisions is None:
            return np.zeros(len(items), dtype=bool)
        return items.isin(self.decisions.item_ids)
