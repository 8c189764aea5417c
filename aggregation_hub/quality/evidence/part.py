"""Some whole items of a question, with all that is counted for each of their answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.execution import Parts, PerItem, parts_of
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.quality.evidence.gold import GoldAnswers
from aggregation_hub.quality.evidence.peers import Peers
from aggregation_hub.quality.evidence.pool import places_in
from aggregation_hub.quality.evidence.votes import Votes


@dataclass(frozen=True, eq=False)
class Part:
    """All the items in one process, or one partition's on a cluster.

    Items are numbered from 0. Workers have the codes of the whole question. Labels may not, so
    whatever is summed by label is summed by the labels of the question's pool.
    """

    annotations: Annotations[Any]
    consensus: Consensus[Any]
    """Only the labels, their confidence and the ties."""
    in_pool: IntArray | None = None
    """For each label, the code of its stand-in in the pool. None if the labels are the pool."""
    pool_size: int = 0

    @cached_property
    def peers(self) -> Peers:
        """How the answers compare with the other answers to their items."""
        return Peers(self.annotations)

    @property
    def votes(self) -> Votes:
        """The distinct labels given to each item, with their counts."""
        return self.peers.votes

    @cached_property
    def votes_against_consensus(self) -> FloatArray:
        """For each vote, its similarity to its item's consensus."""
        return self.votes.similarity_to(self.consensus.values)

    @cached_property
    def gold_answers(self) -> GoldAnswers:
        """The answers on gold items, compared with the gold."""
        return GoldAnswers.of(self.annotations, self.annotations.gold)

    @property
    def pooled_votes(self) -> IntArray:
        """For each vote, the code of its label's stand-in in the pool."""
        codes = self.votes.values.codes
        return codes if self.in_pool is None else self.in_pool[codes]

    def sum_by_label(self, per_vote: FloatArray | IntArray) -> FloatArray:
        """Adds up a number per vote into a number for each label in the pool."""
        return np.asarray(np.bincount(self.pooled_votes, per_vote, self.pool_size), dtype=float)


def decided_parts(annotations: Annotations[Any], consensus: Consensus[Any]) -> Parts[Part]:
    """Each part of the answers, with the consensus of its items."""
    labels = Consensus(consensus.values, consensus.confidence, consensus.tied, np.empty(0))
    return parts_of(annotations).map(_part, PerItem(labels))


def with_pool(part: Part, pool: Values[Any]) -> Part:
    values = part.annotations.values
    in_pool = None if values.labels == pool.labels else places_in(pool, values)
    return replace(part, in_pool=in_pool, pool_size=len(pool.labels))


def _part(annotations: Annotations[Any], consensus: Consensus[Any]) -> Part:
    # Columns that share their labels are compared quickly, and sending one makes a copy of them.
    given, decided = annotations.values, consensus.values
    if decided.labels is not given.labels and decided.labels == given.labels:
        consensus = replace(consensus, values=given.with_codes(decided.codes))
    return Part(annotations, consensus)
