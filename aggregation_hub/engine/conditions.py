"""Keeps a question's consensus to the items on which the consensus of others would ask it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray
from aggregation_hub.errors import InputError
from aggregation_hub.model import Annotations, Dataset, Values
from aggregation_hub.model.form import Condition
from aggregation_hub.model.review import Decisions, ReviewState
from aggregation_hub.result import QuestionResult
from aggregation_hub.wording import counted, quoted

_NOT_ASKED = "hidden by the consensus on another question"


def parents_first(dataset: Dataset) -> list[str]:
    """The names of the questions, each after those that decide whether it is asked."""
    names = [each.question for each in dataset.questions]
    parents = {name: [each.question for each in dataset.conditions.get(name, ())] for name in names}
    try:
        return [name for name in TopologicalSorter(parents).static_order() if name in parents]
    except CycleError as error:
        circle = " and ".join(map(quoted, error.args[1][1:]))
        raise InputError(
            f"the questions {circle} are each shown only after another. Mend the form."
        ) from None


def where_asked(
    votes: Annotations[Any],
    review: ReviewState,
    conditions: Sequence[Condition],
    parents: Mapping[str, QuestionResult],
    warn: Callable[[str], None],
) -> tuple[Annotations[Any], ReviewState]:
    """The votes and decisions on the items where the `parents`' labels meet all the conditions."""
    conditions = [each for each in conditions if each.question in parents]
    if not conditions:
        return votes, review
    is_asked = _are_met(conditions, parents, votes.item_ids)
    votes = votes.keep(is_asked[votes.items], _NOT_ASKED)
    if (decisions := review.decisions) is None:
        return votes, review
    stands = _are_met(conditions, parents, decisions.item_ids)
    if len(hidden := decisions.item_ids[~stands]):
        warn(
            f"Left out {counted(len(hidden), 'decision')} on {quoted(votes.question)}, such as "
            f"that on {quoted(hidden[0])}, where the label of {quoted(conditions[0].question)} "
            "hides the question. Decide that one too."
        )
    pairs = decisions.pairs and decisions.pairs.take(stands)
    decisions = Decisions(decisions.item_ids[stands], decisions.values.take(stands), pairs)
    return votes, replace(review, decisions=decisions)


def _are_met(
    conditions: Sequence[Condition], parents: Mapping[str, QuestionResult], items: "pd.Index[str]"
) -> BoolArray:
    are_met = np.ones(len(items), dtype=bool)
    for condition in conditions:
        holds = np.full(len(items), condition.holds(()))
        for ids, labels in _final_labels(parents[condition.question]):
            by_label = np.array(
                [condition.holds(list(labels.classes(each))) for each in labels.labels]
            )
            rows = ids.get_indexer(items)
            holds[rows >= 0] = by_label[labels.codes[rows[rows >= 0]]]
        are_met &= holds
    return are_met


def _final_labels(parent: QuestionResult) -> list[tuple["pd.Index[str]", Values[Any]]]:
    """A question's consensus, and then its decisions, which also cover items without a vote."""
    decisions = parent._review.decisions
    consensus = (parent.annotations.item_ids, parent.consensus.values)
    return [consensus, *([(decisions.item_ids, decisions.values)] if decisions else [])]
