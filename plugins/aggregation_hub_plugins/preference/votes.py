"""The answers on pairs, laid out for the passes that a fit makes over them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from aggregation_hub import Annotations, FloatArray, IntArray, Preferences

_WINS = np.array([1.0, 0.0, 0.5], dtype=np.float32)
"""How much of a win each outcome is for the left member: left, right and tie."""
LOG_ODDS_RANGE = (-80, 80)
"""Keeps a chance from rounding to 0, whose logarithm would end the search."""


@dataclass(frozen=True, eq=False)
class Votes:
    """A sparse table of pairs by seats. Each voter has two: one for each order of a pair's members.

    Numbers for each vote have single precision, in which exponentials are four times as fast. Their
    sums have double precision.
    """

    left: IntArray
    """For each pair, its left member."""
    right: IntArray
    sizes: IntArray
    """For each pair, its number of votes."""
    seats: IntArray
    """For each vote, pair after pair: twice its voter, plus 1 if they saw the pair reversed."""
    wins: FloatArray
    """For each vote, how much of a win it is for the left member."""
    sides: FloatArray
    """Voters by their two seats: 1 for the pair's own order, -1 for reversed, and 0 for gold."""
    member_count: int

    @classmethod
    def of(cls, annotations: Annotations[Preferences]) -> Self:
        pairs = annotations.pairs
        assert pairs is not None
        return cls(
            pairs.left,
            pairs.right,
            annotations.answers_per_item,
            seats=2 * annotations.workers + (annotations.columns.get("swapped", 0) != 0),
            wins=_WINS.take(annotations.values.codes),
            sides=np.tile([1.0, -1.0], (annotations.worker_count, 1)),
            member_count=len(pairs.member_ids),
        )

    def with_gold(self, annotations: Annotations[Preferences]) -> Self:
        """With one last voter, who saw no sides and whose votes are pairs of their own."""
        gold = annotations.known
        return type(self)(
            np.append(self.left, self.left[gold.items]),
            np.append(self.right, self.right[gold.items]),
            np.append(self.sizes, np.ones_like(gold.items)),
            seats=np.append(self.seats, np.full(len(gold), self.sides.size)),
            wins=np.append(self.wins, _WINS[gold.values.codes]),
            sides=np.vstack([self.sides, [0.0, 0.0]]),
            member_count=self.member_count,
        )

    def gaps(self, scores: FloatArray) -> FloatArray:
        """For each pair, by how much its left member's score is higher."""
        return scores.take(self.left) - scores.take(self.right)

    def of_pairs(self, per_pair: FloatArray) -> FloatArray:
        """For each vote, its pair's number."""
        return per_pair.astype(np.float32).repeat(self.sizes)

    def of_voters(self, per_voter: FloatArray) -> FloatArray:
        """For each vote, its voter's number."""
        return per_voter.astype(np.float32).repeat(2).take(self.seats)

    def leans(self, bias: FloatArray) -> FloatArray:
        """For each vote, the log-odds that its voter's bias gives to the pair's left member."""
        return (bias[:, None] * self.sides).astype(np.float32).take(self.seats)

    def log_odds(self, gaps: FloatArray, sharpness: FloatArray, bias: FloatArray) -> FloatArray:
        """For each vote, the log-odds that it is for the left member."""
        log_odds = self.of_pairs(gaps)
        log_odds *= self.of_voters(sharpness)
        log_odds += self.leans(bias)
        return log_odds

    def table(self, per_vote: FloatArray) -> "Table":
        """The table with these numbers in its cells."""
        return self.counts.refilled(per_vote)

    @cached_property
    def counts(self) -> "Table":
        """The table with a 1 for each vote."""
        ones, starts = np.ones(len(self.seats)), np.append(0, np.cumsum(self.sizes))
        cells = csr_array((ones, self.seats, starts), (len(self.sizes), self.sides.size))
        return Table(cells, cells.T, self.sides)

    def left_minus_right(self, per_pair: FloatArray) -> FloatArray:
        """For each member, the sum over pairs where it is on the left, less where on the right."""
        return self._as(self.left, per_pair) - self._as(self.right, per_pair)

    def left_plus_right(self, per_pair: FloatArray) -> FloatArray:
        """For each member, the sum over its pairs."""
        return self._as(self.left, per_pair) + self._as(self.right, per_pair)

    def _as(self, members: IntArray, per_pair: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(members, per_pair, self.member_count), dtype=float)


@dataclass(frozen=True, eq=False)
class Table:
    """A number for each vote, and its sums."""

    cells: Any
    """Sparse: pairs by seats."""
    transposed: Any
    sides: FloatArray

    def refilled(self, per_vote: FloatArray) -> Self:
        # Building sparse arrays anew would check them anew, which takes as long as a sum.
        cells, transposed = copy(self.cells), copy(self.transposed)
        cells.data = transposed.data = per_vote.astype(float)
        return type(self)(cells, transposed, self.sides)

    def by_pair(self, per_voter: FloatArray) -> FloatArray:
        """For each pair, the sum of the numbers, each times its voter's."""
        return np.asarray(self.cells @ per_voter.repeat(2))

    def by_voter(self, per_pair: FloatArray) -> FloatArray:
        """For each voter, the sum of the numbers, each times its pair's."""
        by_seat = self.transposed @ per_pair
        return np.asarray(by_seat[::2] + by_seat[1::2])

    def sided_by_pair(self) -> FloatArray:
        """For each pair, the sum of the numbers, each times the side that its voter saw."""
        return np.asarray(self.cells @ self.sides.ravel())

    def sided_by_voter(self) -> FloatArray:
        """For each voter, the sum of the numbers, each times the side that they saw."""
        by_seat = self.transposed @ np.ones(self.cells.shape[0]) * self.sides.ravel()
        return np.asarray(by_seat[::2] + by_seat[1::2])


def chances_of(log_odds: FloatArray) -> FloatArray:
    """The logistic function, several times as fast as scipy's."""
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(*LOG_ODDS_RANGE))))
