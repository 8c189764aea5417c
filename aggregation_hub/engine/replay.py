"""Replays a finished project, to show what asking only where it helps would have cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.engine.chain import run_chain
from aggregation_hub.model import Annotations, Gold
from aggregation_hub.model.review import ReviewPolicy, ReviewState
from aggregation_hub.plugins.context import Context
from aggregation_hub.quality import MIN_TO_CALIBRATE
from aggregation_hub.result import QuestionResult
from aggregation_hub.spec import Step


class Outcome(NamedTuple):
    """What one way of asking costs, and what it gets."""

    answers_per_item: float
    accuracy: float
    """The mean similarity of the labels to `Replay.reference`, before any review."""
    left_open: float
    """The share of the items that are not settled at the end, and would go to a reviewer."""


@dataclass(frozen=True, eq=False)
class Replay:
    """Hands the method each item's answers one by one. It never sees gold or decisions."""

    annotations: Annotations[Any]
    steps: Sequence[Step]
    context: Context

    @property
    def has_gold(self) -> bool:
        """Whether there is gold enough to measure on."""
        return len(self.annotations.gold) >= MIN_TO_CALIBRATE

    @cached_property
    def reference(self) -> Gold[Any]:
        """The labels to compare with: the gold, or else those that all the answers give."""
        if self.has_gold:
            return self.annotations.gold
        finished = run_chain(self.steps, self.annotations, self.context)
        return Gold(self._codes(finished.annotations.item_ids), finished.consensus.values)

    def evenly(self, answers: int, policy: ReviewPolicy) -> Outcome:
        """Every item gets this many answers, or all that it has."""
        bought = np.minimum(self.annotations.answers_per_item, answers)
        return self._outcome(bought, self._run(bought, policy))

    def routed(self, first_answers: int, policy: ReviewPolicy) -> Outcome:
        """Every item gets its first answers, and then one more each time that it needs one."""
        on_offer = self.annotations.answers_per_item
        bought = np.minimum(on_offer, first_answers)
        while True:
            result = self._run(bought, policy)
            asking = self._codes(result.statuses.index[result.statuses == "needs_answer"])
            asking = asking[bought[asking] < on_offer[asking]]
            if not len(asking):
                return self._outcome(bought, result)
            bought[asking] += 1

    @cached_property
    def _turns(self) -> IntArray:
        """For each answer, how many of its item's came before it: in time, or else at random."""
        annotations = self.annotations
        order = [self.context.random().permutation(len(annotations))]
        if "timestamp" in annotations.columns:
            order.append(annotations.columns["timestamp"].astype("datetime64[us]"))
        rows = np.lexsort([*order, annotations.items])
        turns = np.empty(len(annotations), dtype=np.int64)
        turns[rows] = np.arange(len(annotations)) - annotations.offsets[annotations.items]
        return turns

    def _run(self, bought: IntArray, policy: ReviewPolicy) -> QuestionResult:
        annotations = self.annotations
        blind = replace(annotations, gold=annotations.gold.take(slice(0)), decided=None)
        so_far = blind.keep(self._turns < bought[annotations.items], "not asked for")
        return run_chain(self.steps, so_far, self.context, ReviewState(policy))

    def _outcome(self, bought: IntArray, result: QuestionResult) -> Outcome:
        reference = self.reference
        rows = result.annotations.item_ids.get_indexer(self.annotations.item_ids[reference.items])
        labels = result.consensus.values.take(rows[rows >= 0])
        accuracy = reference.values.take(rows >= 0).similarity(labels).mean()
        left_open = (result.statuses != "settled").mean()
        return Outcome(float(bought.mean()), float(accuracy), float(left_open))

    def _codes(self, item_ids: "pd.Index[str]") -> IntArray:
        return np.asarray(self.annotations.item_ids.get_indexer(item_ids), dtype=np.int64)
