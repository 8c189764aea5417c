"""Dynamically Weighted Majority Vote.

Ethan Prihar and Neil Heffernan, "A Novel Algorithm for Aggregating Crowdsourced Opinions".
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import PositiveInt
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    FloatArray,
    InputError,
    IntArray,
    suggest,
)
from aggregation_hub_plugins.choice.tally import Tally

_YES = ("1", "yes", "true")


class DWMV(BlockwiseAggregator[Choices]):
    """Weights each worker by their similarity to the weighted vote, until the vote stands still.

    With two labels this is Algorithm 1 of Prihar and Heffernan, where half the weight is enough
    for the positive label. With more, the heaviest label wins, and tied labels share the item
    until the end. The confidence is the winner's share of the weight.
    """

    name = "dwmv"

    similarity: (
        Literal["accuracy", "dice"] | SkipJsonSchema[Callable[[IntArray, IntArray], float]]
    ) = "accuracy"
    """accuracy, dice or, from Python, a function of the vote's and a worker's label codes."""
    positive: str | None = None
    """Of two labels, the paper's 1. By default 1, yes or true, or else the last alphabetically."""
    max_iterations: PositiveInt = 100
    """The most votes to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        positive = self._positive(blocks.shape.labels)
        tallies = blocks.map(Tally.of)
        weights: FloatArray = np.ones(blocks.shape.worker_count)
        seen: list[int] = []
        for _ in range(self.max_iterations):
            voted_with = weights
            votes = tallies.map(_vote, voted_with, positive)
            weights = self._similarities(votes, positive)
            seen.append(hash(weights.round(12).tobytes()))
            if seen[-1] in seen[:-1]:
                break
        # The same weights give the same vote again. Weights from further back mean a cycle.
        settled = seen[-2:-1] == seen[-1:]
        return tallies.map(_decide, voted_with, positive, weights, settled)

    def _positive(self, labels: tuple[str, ...]) -> int | None:
        if self.positive is not None and len(labels) > 1:
            if len(labels) > 2:
                raise InputError(
                    f"dwmv's `positive` is for two labels, and there are {len(labels)}."
                )
            if self.positive not in labels:
                raise InputError(
                    f'no answer is "{self.positive}". {suggest(self.positive, labels)}'
                )
            return labels.index(self.positive)
        if len(labels) != 2:
            return None
        return 0 if labels[0].lower() in _YES else 1

    def _similarities(self, votes: Blocks["_Vote"], positive: int | None) -> FloatArray:
        if callable(self.similarity):
            return _by_function(votes, self.similarity, positive)
        if self.similarity == "accuracy":
            matches, sizes = votes.sum(_matches)
        elif positive is not None:
            matches, sizes = votes.sum(_positive_matches, positive)
        else:
            matches, sizes = votes.sum(_matches_by_label)
            dice = np.divide(matches, sizes, out=np.zeros_like(sizes), where=sizes > 0)
            return np.asarray(dice.sum(axis=1) / (sizes > 0).sum(axis=1))
        # Dice is 0/0 when neither side has a positive, and then the two agree in full.
        return np.asarray(np.divide(matches, sizes, out=np.ones_like(sizes), where=sizes > 0))


class _Vote(NamedTuple):
    tally: Tally
    won: FloatArray
    """For each candidate, its part of the item: 1, 0, or a fraction in a tie."""


def _vote(tally: Tally, weights: FloatArray, positive: int | None) -> _Vote:
    leaders = tally.leaders(tally.shares(weights))
    won = leaders / tally.total(leaders)
    if positive is not None:
        won = np.where(won == 0.5, tally.codes == positive, won)
    return _Vote(tally, tally.with_gold(won))


def _matches(vote: _Vote) -> tuple[FloatArray, FloatArray]:
    block = vote.tally.annotations
    return block.sum_by_worker(vote.won[vote.tally.chosen]), block.answers_per_worker.astype(float)


def _positive_matches(vote: _Vote, positive: int) -> tuple[FloatArray, FloatArray]:
    """Dice's numerator and denominator for each worker, on the positive label."""
    block = vote.tally.annotations
    said = block.values.codes == positive
    voted = said == (vote.won[vote.tally.chosen] == 1)
    sizes = block.sum_by_worker(said) + block.sum_by_worker(voted)
    return 2 * block.sum_by_worker(said & voted), sizes


def _matches_by_label(vote: _Vote) -> tuple[FloatArray, FloatArray]:
    """Dice's numerator and denominator for each worker and label, to be averaged over labels."""
    from scipy import sparse

    tally, block = vote.tally, vote.tally.annotations
    workers, labels = block.worker_count, len(block.values.labels)
    won = sparse.csr_array((vote.won, (tally.items, tally.codes)), (block.item_count, labels))
    answered = sparse.csr_array(
        (np.ones(len(block)), (block.workers, block.items)), (workers, block.item_count)
    )
    cells = block.workers * labels + block.values.codes
    shared = np.bincount(cells, vote.won[tally.chosen], workers * labels).reshape(workers, labels)
    said = np.bincount(cells, minlength=workers * labels).reshape(workers, labels)
    return 2.0 * shared, said + (answered @ won).toarray()


def _by_function(
    votes: Blocks[_Vote], similarity: Callable[[IntArray, IntArray], float], positive: int | None
) -> FloatArray:
    """A function needs each worker's whole vectors, so here the blocks are gathered."""
    workers, voted, said = np.hstack(votes.map(_vectors).collect())
    if positive == 0:
        voted, said = 1 - voted, 1 - said
    by_worker = np.split(np.argsort(workers, kind="stable"), np.cumsum(np.bincount(workers))[:-1])
    weights = np.array([similarity(voted[rows], said[rows]) for rows in by_worker], dtype=float)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("dwmv's similarity must return a finite number that is 0 or more.")
    return weights


def _vectors(vote: _Vote) -> Any:
    block = vote.tally.annotations
    winners = vote.tally.decide(vote.won, np.empty(0)).values.codes.copy()
    winners[block.known.items] = block.known.values.codes
    return np.array([block.workers, winners[block.items], block.values.codes])


def _decide(
    tally: Tally, voted_with: FloatArray, positive: int | None, weights: FloatArray, settled: bool
) -> Consensus[Choices]:
    consensus = tally.decide(tally.shares(voted_with), weights, ties_to_last=positive == 1)
    return replace(consensus, converged=settled)
