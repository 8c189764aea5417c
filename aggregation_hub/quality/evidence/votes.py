"""Answers counted by label, so that work grows with the distinct labels and not the answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray, rank
from aggregation_hub.model import Values


@dataclass(frozen=True, eq=False)
class Votes:
    """The distinct labels within each group of answers, sorted by group and then by label.

    A group is usually an item: if two workers say "cat" and one says "dog", it has two votes.

    >>> from aggregation_hub import Choices
    >>> votes = Votes.of(np.array([0, 0, 0, 1]), Choices.of(["cat", "dog", "cat", "dog"]))
    >>> votes.groups.tolist(), list(votes.values), votes.counts.tolist(), votes.chosen.tolist()
    ([0, 0, 1], ['cat', 'dog', 'dog'], [2, 1, 1], [0, 1, 0, 2])
    """

    groups: IntArray
    """For each vote, its group."""
    values: Values[Any]
    """For each vote, its label."""
    counts: IntArray
    """For each vote, how many answers it stands for."""
    chosen: IntArray
    """For each answer, its vote."""

    @classmethod
    def of(cls, groups: IntArray, values: Values[Any]) -> Self:
        """The votes of answers that have the given groups and labels."""
        label_count = len(values.labels)
        keys = groups * label_count + values.codes
        chosen, distinct = rank(keys) if len(keys) else (keys, keys)
        groups = distinct // label_count
        codes = distinct - groups * label_count
        return cls(groups, values.with_codes(codes), np.bincount(chosen), chosen)

    def __len__(self) -> int:
        return len(self.groups)

    def repeated(self, repeats: IntArray) -> Self:
        """The same votes, with each answer counted `repeats` times."""
        return replace(self, counts=self.sum_by_vote(repeats).astype(np.int64))

    @cached_property
    def votes_per_group(self) -> IntArray:
        return np.bincount(self.groups)

    @cached_property
    def starts(self) -> IntArray:
        """Group `g` has the votes from `starts[g]` up to `starts[g + 1]`."""
        return np.concatenate([[0], np.cumsum(self.votes_per_group)])

    @cached_property
    def answers_before(self) -> IntArray:
        """For each vote, the sum of the counts before it. One more entry holds the total."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    def sum_by_group(self, per_vote: FloatArray | IntArray) -> FloatArray:
        """Adds up a number per vote into a number per group."""
        return np.asarray(np.bincount(self.groups, per_vote), dtype=float)

    def sum_by_vote(self, per_answer: FloatArray | IntArray) -> FloatArray:
        """Adds up a number per answer into a number per vote."""
        return np.asarray(np.bincount(self.chosen, per_answer, len(self)), dtype=float)

    def max_by_group(self, per_vote: FloatArray) -> FloatArray:
        """The highest number in each group. No group may be empty."""
        return np.maximum.reduceat(per_vote, self.starts[:-1])

    def best(self, per_vote: FloatArray) -> IntArray:
        """For each group, its first vote with the highest score. No group may be empty."""
        leaders = np.flatnonzero(per_vote == self.max_by_group(per_vote)[self.groups])
        is_first_in_group = np.diff(self.groups[leaders], prepend=-1) > 0
        return leaders[is_first_in_group]

    def similarity_to(self, per_group: Values[Any]) -> FloatArray:
        """For each vote, its similarity to the one label that `per_group` has for its group."""
        return self.values.similarity(per_group.take(self.groups))
