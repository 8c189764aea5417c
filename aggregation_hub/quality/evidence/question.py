"""Everything that is known about one question's answers."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from aggregation_hub.arrays import BoolArray, FloatArray
from aggregation_hub.execution import Executor
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.model.review import ReviewState
from aggregation_hub.quality.calibration import MIN_TO_CALIBRATE
from aggregation_hub.quality.evidence.classes import Classes
from aggregation_hub.quality.evidence.confusions import Confusions
from aggregation_hub.quality.evidence.gold import GoldAnswers
from aggregation_hub.quality.evidence.pairs import WorkerPairs
from aggregation_hub.quality.evidence.peers import Peers
from aggregation_hub.quality.evidence.reliability import beside, reliability_of, vote_posteriors
from aggregation_hub.quality.evidence.votes import Votes
from aggregation_hub.quality.intervals import Estimate


@dataclass(frozen=True, eq=False)
class Evidence:
    """One question's answers, compared with each other, with the consensus and with gold.

    Every statistic takes this and nothing else about the question. Each part is computed when it
    is first read, and then kept.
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
    def peers(self) -> Peers:
        """How the answers compare with the other answers to their items."""
        return Peers(self.annotations)

    @property
    def votes(self) -> Votes:
        """The distinct labels given to each item, with their counts."""
        return self.peers.votes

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
        return Confusions.of(self.annotations, self.consensus, self.classes)

    @cached_property
    def votes_against_consensus(self) -> FloatArray:
        """For each vote, its similarity to its item's consensus."""
        return self.votes.similarity_to(self.consensus.values)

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
    def gold_answers(self) -> GoldAnswers:
        """The answers on gold items, compared with the gold."""
        return GoldAnswers.of(self.annotations, self.annotations.gold)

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
        blocks = self.executor.split(self.annotations)
        return reliability_of(blocks.map(beside, self.consensus))

    @cached_property
    def posteriors(self) -> FloatArray:
        """For each vote, the chance that its label is right, if the workers err independently."""
        return vote_posteriors(self.annotations, self.votes, self.reliability.value)

    @cached_property
    def mean_reliability(self) -> float:
        """The reliability of the average answer's worker."""
        answers = self.annotations.answers_per_worker
        return float(np.average(self.reliability.value, weights=answers))
