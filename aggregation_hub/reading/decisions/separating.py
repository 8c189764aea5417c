"""Splits a question's answers into votes and decisions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from aggregation_hub.arrays import BoolArray
from aggregation_hub.execution import answers_where, keep_where, parts_of
from aggregation_hub.model import Annotations, Gold, Values
from aggregation_hub.model.annotations import overruled
from aggregation_hub.model.own_labels import column_of, measured_with, recoded, widened, with_values
from aggregation_hub.model.review import USED_AS_DECISION, Decisions, ReviewPolicy
from aggregation_hub.reading.decisions.reviewers import (
    find_decisions,
    latest_decisions,
    warn_of_busy_reviewers,
)
from aggregation_hub.reading.decisions.table import DecisionTable
from aggregation_hub.wording import counted, quoted


def separate_decisions(
    annotations: Annotations[Any],
    policy: ReviewPolicy,
    table: DecisionTable | None,
    warn: Callable[[str], None],
) -> tuple[Annotations[Any], Decisions | None]:
    """The votes, which carry the decisions on their items, and all the decisions."""
    may_decide = policy.reviewers or "decision" in annotations.columns
    count = parts_of(annotations).sum(_count_decisions, policy) if may_decide else 0
    from_table = table.labels_for(annotations) if table else {}
    if not count and not from_table:
        return annotations, None
    warn_of_busy_reviewers(annotations, policy, warn)
    given = answers_where(annotations, partial(find_decisions, policy=policy))
    in_answers = latest_decisions(given, policy, warn)
    annotations = _with_labels(annotations, [*in_answers.values, *from_table.values()])
    in_answers = replace(in_answers, values=recoded(in_answers.values, like=annotations.values))
    in_table = _as_gold(from_table, like=annotations.values)
    _warn_of_overruling(annotations, in_answers, in_table, warn)
    decided = overruled(in_answers, by=in_table)
    decisions = Decisions(
        annotations.item_ids[decided.items],
        decided.values,
        annotations.pairs and annotations.pairs.take(decided.items),
    )
    votes = _with_decided(annotations, decided)
    # Where only reviewers have answered, there would be nothing left to aggregate.
    if 0 < count < len(votes):
        votes = keep_where(votes, partial(_find_votes, policy=policy), USED_AS_DECISION).annotations
    return votes, decisions


def _count_decisions(part: Annotations[Any], policy: ReviewPolicy) -> int:
    return int(np.count_nonzero(find_decisions(part, policy)))


def _find_votes(part: Annotations[Any], policy: ReviewPolicy) -> BoolArray:
    return ~find_decisions(part, policy)


def _with_labels(annotations: Annotations[Any], labels: Sequence[Any]) -> Annotations[Any]:
    """The annotations with room for more labels, which count toward the kind's scale too."""
    return with_values(annotations, measured_with(widened(annotations.values, labels), labels))


def _as_gold(labels: Mapping[int, Any], *, like: Values[Any]) -> Gold[Any]:
    items = sorted(labels)
    values = column_of([labels[item] for item in items], like=like)
    return Gold(np.array(items, dtype=np.int64), values)


def _with_decided(annotations: Annotations[Any], decided: Gold[Any]) -> Annotations[Any]:
    """A decision on a gold item corrects the gold, and the item stays in the random sample."""
    on_gold = np.isin(decided.items, annotations.gold.items)
    gold = overruled(annotations.gold, by=decided.take(on_gold))
    return replace(annotations, gold=gold, decided=decided.take(~on_gold) or None)


def _warn_of_overruling(
    annotations: Annotations[Any],
    in_answers: Gold[Any],
    in_table: Gold[Any],
    warn: Callable[[str], None],
) -> None:
    shared, ours, theirs = np.intersect1d(in_answers.items, in_table.items, return_indices=True)
    differing = shared[in_answers.values.codes[ours] != in_table.values.codes[theirs]]
    if len(differing):
        warn(
            f"The table of decisions and a reviewer's answer differ on "
            f"{counted(len(differing), 'item')} of {quoted(annotations.question)}, such as "
            f"{quoted(annotations.item_ids[differing[0]])}. The table counts."
        )
