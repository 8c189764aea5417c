"""The queue of items that need a reviewer, each with its reason."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, BoolArray, FloatArray, IntArray
from aggregation_hub.execution import PerItem
from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence import Evidence, Part
from aggregation_hub.quality.intervals import Estimate
from aggregation_hub.quality.items.doubt import highest_first
from aggregation_hub.quality.items.triage import Triage, is_contested
from aggregation_hub.quality.items.wrong_gold import ALIKE

REASONS = (
    "audit",
    "gold looks wrong",
    "tie",
    "disputed part",
    "best workers outvoted",
    "answer looks wrong",
    "models disagree with people",
    "only models",
    "one answer",
    "low confidence",
)
"""An item gets the first of these that applies."""

_DECIMALS = 9
"""Numbers that agree this far differ only by the order of a sum."""


class Review(NamedTuple):
    """The queue, most useful first."""

    items: IntArray
    reasons: IntArray
    """Positions in `REASONS`."""
    doubt: FloatArray
    alternatives: "pd.Index[str]"
    """The best-backed answer that is not the label, as text. It is empty if there is none."""


def review_queue(evidence: Evidence, doubt: FloatArray, triage: Triage) -> Review:
    """The items that need a reviewer, in the order of the chance that their label is wrong.

    A sample on which to check models comes first, since nothing can settle without it.
    """
    doubt = np.maximum.reduce([doubt, triage.doubt_in_gold, triage.doubt_in_answer])
    people = evidence.annotations.people_per_item
    outvoted, models_dissent = evidence.parts.join(
        _dissent, evidence.reliability, evidence.mean_reliability
    )
    applies = {
        "audit": triage.awaits_audit,
        "gold looks wrong": triage.doubt_in_gold > 0,
        "tie": evidence.consensus.tied,
        "disputed part": is_contested(evidence),
        "best workers outvoted": outvoted & (people > 0),
        "answer looks wrong": triage.doubt_in_answer > 0,
        "models disagree with people": (people > 0) & models_dissent,
        "only models": people == 0,
        "one answer": evidence.annotations.answers_per_item == 1,
    }
    codes = [REASONS.index(reason) for reason in applies]
    reasons = np.select(list(applies.values()), codes, REASONS.index("low confidence"))
    is_queued = triage.having("needs_review") | triage.checks_models
    items = np.flatnonzero(is_queued)
    items = items[highest_first(doubt[items])]
    sample = np.flatnonzero(triage.checks_models)
    items = np.concatenate([sample, items[~triage.checks_models[items]]])
    first, *more = evidence.parts.collect(
        _alternatives, evidence.reliability.value, PerItem(is_queued)
    )
    alternatives = first.append(more)[(np.cumsum(is_queued) - 1)[items]]
    return Review(items, reasons[items], doubt[items], alternatives)


def _dissent(part: Part, reliability: Estimate, mean_reliability: float) -> BoolArray:
    """Two rows: for each item, whether its best workers dissent, and whether its models do."""
    backs = (part.votes_against_consensus >= ALIKE)[part.votes.chosen]
    outvoted = _best_workers_outvoted(part.annotations, backs, reliability, mean_reliability)
    return np.array([outvoted, _models_dissent(part.annotations, backs)])


def _models_dissent(annotations: Annotations[Any], backs: BoolArray) -> BoolArray:
    """For each item, whether most of its models gave another label. `backs` is by answer."""
    dissents = ~backs & annotations.is_model[annotations.workers]
    return annotations.sum_by_item(dissents) > annotations.models_per_item / 2


def _best_workers_outvoted(
    annotations: Annotations[Any], backs: BoolArray, reliability: Estimate, mean_reliability: float
) -> BoolArray:
    """For each item, whether an above-average dissenter is clearly better than every backer."""
    starts, workers = annotations.offsets[:-1], annotations.workers
    best_backer = np.maximum.reduceat(reliability.value[workers] * backs, starts)
    # Halfway to the low end of a 95% interval is about one standard error down.
    cautious = (reliability.value + reliability.low) / 2
    best_dissenter = np.maximum.reduceat(cautious[workers] * ~backs, starts)
    to_beat = np.maximum(best_backer, mean_reliability)
    return np.asarray((best_backer > 0) & (best_dissenter > to_beat))


def _alternatives(part: Part, reliability: FloatArray, is_queued: BoolArray) -> "pd.Index[str]":
    """For each queued item, the text of the best-backed answer other than its label, if any."""
    votes, differs = part.votes, part.votes_against_consensus < 1
    backing = votes.sum_by_vote(reliability[part.annotations.workers])
    rivals = votes.best(np.where(differs, backing.round(_DECIMALS), -1))[is_queued]
    positions, codes = pd.factorize(np.where(differs[rivals], votes.values.codes[rivals], -1))
    labels, to_text = votes.values.labels, votes.values.to_text
    texts = [to_text(labels[code]) if code >= 0 else "" for code in codes]
    return pd.Index(texts, dtype=TEXT_DTYPE)[positions]
