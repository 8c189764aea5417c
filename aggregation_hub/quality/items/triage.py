"""One status for each item. Every list of open items, wherever it is shown, comes from here."""

from typing import NamedTuple

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.model.review import DONE, ITEM_STATUSES
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.items.wrong_answers import doubt_in_lone_answer
from aggregation_hub.quality.items.wrong_gold import doubt_in_gold

_DECIMALS = 9
"""Doubts that agree this far differ only by the order of a sum."""


class Triage(NamedTuple):
    """Each array has an entry per item."""

    statuses: IntArray
    """Positions in `ITEM_STATUSES`."""
    awaits_audit: BoolArray
    checks_models: BoolArray
    """The open items of a sample on which models are to be checked. They skip further answers."""
    doubt_in_gold: FloatArray
    """Above 0 where the answers clearly contradict the gold."""
    doubt_in_answer: FloatArray
    """Above 0 where content or models overrule the only person's answer. That never settles."""

    def having(self, *statuses: str) -> BoolArray:
        return np.isin(self.statuses, [ITEM_STATUSES.index(status) for status in statuses])

    @property
    def is_done(self) -> BoolArray:
        return self.having(*DONE)


def triage(evidence: Evidence, doubt: FloatArray) -> Triage:
    """Says of each item whether it is done, or needs another answer, or needs a reviewer."""
    policy, is_open = evidence.review.policy, ~evidence.is_known
    awaits_audit = is_open & policy.are_audited(evidence.annotations.item_ids)
    in_answer, doubt = doubt_in_lone_answer(evidence), doubt.round(_DECIMALS)
    may_settle = is_open & _may_settle(evidence) & (in_answer == 0)
    is_sure = may_settle & (doubt <= most_doubt(doubt[may_settle & ~awaits_audit], policy.target))
    in_gold = doubt_in_gold(evidence)
    checks_models = awaits_audit & evidence.review.checks_models
    # The first that applies. An audited item gets its answers first, to be judged like the rest.
    applies = {
        "decided": evidence.is_decided,
        "gold": evidence.is_known & (in_gold == 0),
        "settled": is_sure & ~awaits_audit,
        "needs_answer": is_open & ~is_sure & ~checks_models & _can_ask(evidence),
    }
    codes = [ITEM_STATUSES.index(status) for status in applies]
    statuses = np.select(list(applies.values()), codes, ITEM_STATUSES.index("needs_review"))
    return Triage(statuses, awaits_audit, checks_models, in_gold, in_answer)


def most_doubt(doubts: FloatArray, target: float) -> float:
    """The highest doubt in the largest set of surest items that are, on average, right enough.

    Items of equal doubt are in the set or out of it together. If it is empty, the result is -1.

    >>> most_doubt(np.array([0.0, 0.0, 0.2, 0.4, 0.4]), target=0.9)
    0.2
    """
    levels, counts = np.unique(doubts, return_counts=True)
    mean_doubt = np.cumsum(levels * counts) / np.cumsum(counts)
    return float(
        levels[mean_doubt.round(_DECIMALS) <= round(1 - target, _DECIMALS)].max(initial=-1)
    )


def _may_settle(evidence: Evidence) -> BoolArray:
    """A dispute never settles. Nor does one person's word, or models', until it is tested."""
    has_support = (evidence.annotations.people_per_item > 1) | evidence.is_calibrated
    if evidence.consensus.backed is not None:
        has_support |= evidence.consensus.backed
    return np.asarray(has_support & ~evidence.consensus.tied & ~is_contested(evidence))


def is_contested(evidence: Evidence) -> BoolArray:
    """For each item, whether the method found the workers split on a part of its label."""
    contested = evidence.consensus.contested
    return np.zeros_like(evidence.consensus.tied) if contested is None else contested


def _can_ask(evidence: Evidence) -> BoolArray:
    """For each item, whether it may have another answer, and someone is left to give it."""
    annotations, review = evidence.annotations, evidence.review
    can_ask = annotations.people_per_item < review.policy.max_answers
    if review.roster is not None and can_ask.any():
        can_ask &= review.roster.workers_left(annotations.item_ids, review.policy) > 0
    return can_ask
