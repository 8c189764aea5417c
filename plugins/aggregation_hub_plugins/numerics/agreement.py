"""Turns the agreement of an item's answers with its consensus into a confidence."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from aggregation_hub import Annotations, Blocks, Consensus, FloatArray


class CrowdAgreement(NamedTuple):
    """Sums over items, which `Blocks.sum` adds up into those of the whole question."""

    agreeing: float
    others: int
    """The answers beyond each item's first."""

    @classmethod
    def of(cls, block: Annotations[Any], agreement: FloatArray) -> Self:
        others = block.answers_per_item - 1
        return cls(float(others @ agreement), int(others.sum()))

    @property
    def mean(self) -> float:
        # Jeffreys' prior makes the mean 1/2 where no item has two answers.
        return (self.agreeing + 0.5) / (self.others + 1)


def confirmed(block: Annotations[Any], agreement: FloatArray, crowd: CrowdAgreement) -> FloatArray:
    """Each item's agreement, shrunk toward the mean of all items by the weight of one answer.

    One of an item's answers would agree with the consensus whatever it said, so the mean takes its
    place. An item with a lone answer thus gets the mean, and does not pass for a sure one.
    """
    others = block.answers_per_item - 1
    return np.asarray((others * agreement + crowd.mean) / (others + 1))


def confirm(
    blocks: Blocks[Annotations[Any]], decided: Blocks[Consensus[Any]]
) -> Blocks[Consensus[Any]]:
    """Each block's consensus, whose confidence is an agreement, with that `confirmed`."""
    both = blocks.zip(decided)
    return both.map(_confirm, both.sum(_crowd_agreement))


def _crowd_agreement(both: tuple[Annotations[Any], Consensus[Any]]) -> CrowdAgreement:
    block, consensus = both
    return CrowdAgreement.of(block, consensus.confidence)


def _confirm(
    both: tuple[Annotations[Any], Consensus[Any]], crowd: CrowdAgreement
) -> Consensus[Any]:
    block, consensus = both
    return replace(consensus, confidence=confirmed(block, consensus.confidence, crowd))
