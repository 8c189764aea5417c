"""Response patterns: the distinct sets of votes that items received."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.evidence import Part, Votes


@dataclass(frozen=True, eq=False)
class Patterns:
    """A part's items with two or more answers, merged where they have the same votes.

    Such items add the same to every coefficient. With a few classes there are few patterns, and
    merging makes the agreement table about eight times faster.
    """

    votes: Votes
    """Grouped by pattern."""
    agreement: FloatArray | None
    """For each vote, an answer's mean similarity to its peers, unless labels are right or wrong."""
    sizes: IntArray
    """For each pattern, the number of answers in one of its items."""
    items: IntArray
    """For each pattern, the number of items that have it."""
    pooled_votes: IntArray
    """For each vote, the code of its label's stand-in in the pool."""

    @classmethod
    def of(cls, part: Part) -> Self:
        votes, sizes = part.votes, part.annotations.answers_per_item
        compared = np.flatnonzero(sizes > 1)
        pattern_of_item, _ = pd.factorize(_fingerprints(votes)[compared])
        # Patterns are numbered as they appear, so the first item of each sets a new maximum.
        is_first = np.diff(np.maximum.accumulate(pattern_of_item), prepend=-1) > 0
        examples = compared[is_first]

        is_example = np.zeros(len(sizes), dtype=bool)
        is_example[examples] = True
        rows = np.flatnonzero(is_example[votes.groups])
        groups = np.repeat(np.arange(len(examples)), votes.votes_per_group[examples])
        kept = Votes(groups, votes.values.take(rows), votes.counts[rows], np.arange(len(rows)))
        agreement = None if votes.values.right_or_wrong else part.peers.agreement[rows]
        items = np.bincount(pattern_of_item)
        return cls(kept, agreement, sizes[examples], items, part.pooled_votes[rows])

    @cached_property
    def shares(self) -> FloatArray:
        """For each vote, its share of one item's answers."""
        return np.asarray(self.votes.counts / self.sizes[self.votes.groups])

    @cached_property
    def answers(self) -> FloatArray:
        """For each vote, the answers that it stands for in all the items of its pattern."""
        return np.asarray(self.votes.counts * self.items[self.votes.groups], dtype=float)

    def mean(self, per_vote: FloatArray | IntArray) -> FloatArray:
        """For each pattern, the mean over one item's answers."""
        return self.votes.sum_by_group(self.shares * per_vote)


def _fingerprints(votes: Votes) -> IntArray:
    """For each group, a 64-bit hash of its votes: the sum of a hash of each answer's label."""
    # From 1, since the hash of 0 is 0.
    label_hashes = pd.util.hash_array(np.arange(1, len(votes.values.labels) + 1)).view(np.int64)
    return np.add.reduceat(label_hashes[votes.values.codes] * votes.counts, votes.starts[:-1])


def sizes_and_items(patterns: Patterns) -> IntArray:
    return np.array([patterns.sizes, patterns.items])
