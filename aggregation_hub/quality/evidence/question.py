"""Everything that is known about one question's answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray
from aggregation_hub.execution import Executor, Parts
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.model.review import ReviewState
from aggregation_hub.quality.calibration import MIN_TO_CALIBRATE
from aggregation_hub.quality.evidence.chance import Chance
from aggregation_hub.quality.evidence.classes import Classes
from aggregation_hub.quality.evidence.confusions import Confusions
from aggregation_hub.quality.evidence.pairs import WorkerPairs
from aggregation_hub.quality.evidence.part import Part, decided_parts, with_pool
from aggregation_hub.quality.evidence.pool import pool_of
from aggregation_hub.quality.evidence.reliability import Posteriors, reliability_of
from aggregation_hub.quality.intervals import Estimate


@dataclass(frozen=True, eq=False)
class Evidence:
    """One question's answers, compared with each other, with the consensus and with gold.

    Every statistic takes this and nothing else about the question. Each property is computed when
    it is first read, and then kept. Nothing here has an entry per answer: that is in `parts`.
    """

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    held_out: Consensus[Any] | None
    """For each gold item, the consensus that it gets when its gold is hidden."""
    executor: Executor
    review: ReviewState = field(default_factory=ReviewState)
    raw_confidence: FloatArray | None = None
    """The method's own confidence, where the consensus has a calibrated one."""

    @property
    def of_people(self) -> "Evidence":
        """The same without the models' answers, for statistics that only count answers."""
        return self._without_models if self.annotations.is_model.any() else self

    @cached_property
    def _without_models(self) -> "Evidence":
        annotations = self.annotations
        people = annotations.keep(~annotations.is_model[annotations.workers], "by a model")
        consensus = self.consensus.take(annotations.people_per_item > 0, ~annotations.is_model)
        return Evidence(people, consensus, None, self.executor)

    @cached_property
    def parts(self) -> Parts[Part]:
        """The answers. A statistic reads them only through steps that run where they lie."""
        return decided_parts(self.annotations, self.consensus).map(with_pool, self.pool)

    @cached_property
    def pool(self) -> Values[Any]:
        """A column whose labels stand for all that were given."""
        return pool_of(self.annotations)

    @cached_property
    def chance(self) -> Chance:
        """How far each label in the pool agrees with the answers to any item."""
        return Chance.of(self.parts, self.pool)

    @cached_property
    def pairs(self) -> WorkerPairs:
        """The pairs of workers who share enough items to be compared."""
        return WorkerPairs.of(self.annotations)

    @cached_property
    def classes(self) -> Classes:
        """The classes that the answers and the consensus use."""
        return Classes.of(self.annotations.values, self.consensus.values)

    @cached_property
    def confusions(self) -> Confusions:
        """How often each worker gave one class in place of another."""
        return self.parts.sum(Confusions.of, self.classes)

    @cached_property
    def is_decided(self) -> BoolArray:
        """For each item, whether a reviewer gave its label."""
        return self.review.are_decided(self.annotations.item_ids)

    @cached_property
    def is_known(self) -> BoolArray:
        """For each item, whether its label is gold or a decision."""
        is_known = np.zeros(self.annotations.item_count, dtype=bool)
        is_known[self.annotations.known.items] = True
        return is_known

    @property
    def is_calibrated(self) -> bool:
        """Whether enough items were checked at random to tell how often the labels are right."""
        return self.held_out is not None and len(self.annotations.gold) >= MIN_TO_CALIBRATE

    @cached_property
    def held_out_against_gold(self) -> FloatArray | None:
        """For each gold item, the similarity of its held-out consensus to its gold, if any."""
        gold = self.annotations.gold
        if self.held_out is None or not len(gold):
            return None
        return np.asarray(gold.values.similarity(self.held_out.values))

    @cached_property
    def reliability(self) -> Estimate:
        """For each worker, the expected similarity of an answer to the truth."""
        return reliability_of(self.parts, self.annotations, self.executor)

    @cached_property
    def posteriors(self) -> Parts[Posteriors]:
        return self.parts.map(Posteriors.of, self.reliability.value)

    @cached_property
    def mean_reliability(self) -> float:
        """The reliability of the average answer's worker."""
        answers = self.annotations.answers_per_worker
        return float(np.average(self.reliability.value, weights=answers))
