"""From each candidate's support, a log-score, to the chance that it is its item's true label.

The labels that nobody gave an item are handled as one, so a thousand labels cost no more than two.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from aggregation_hub import Choices, Consensus, FloatArray
from aggregation_hub_plugins.choice.tally import Tally

MAX_PROBABILITIES = 1 << 25
"""The most cells in a table of items by labels, which then takes 256 MiB."""


@dataclass(frozen=True, eq=False)
class Chances:
    """The chance that each label is its item's true one."""

    tally: Tally
    of_candidates: FloatArray
    of_others: FloatArray
    """For each item, the chance of any one label that nobody gave it."""

    @classmethod
    def from_support(
        cls, tally: Tally, support: FloatArray, others: FloatArray | float = 0
    ) -> Self:
        """A softmax, in which a label that nobody gave is never likelier than a given one."""
        best = tally.best(support)
        odds = np.exp(support - best)
        other_odds = np.exp(
            np.minimum(others, np.minimum.reduceat(support, tally.starts)) - best[tally.starts]
        )
        totals = np.add.reduceat(odds, tally.starts) + count_others(tally) * other_odds
        return cls(tally, odds / totals[tally.items], other_odds / totals)

    def decide(self, weights: FloatArray, **more: Any) -> Consensus[Choices]:
        """The likeliest labels, with the table of all probabilities unless it would be huge."""
        tally, labels = self.tally, len(self.tally.annotations.values.labels)
        consensus = tally.decide(self.of_candidates, weights, **more)
        if len(self.of_others) * labels > MAX_PROBABILITIES:
            return consensus
        probabilities = np.repeat(self.of_others[:, None], labels, axis=1)
        probabilities[tally.items, tally.codes] = self.of_candidates
        return replace(consensus, probabilities=probabilities)


def count_others(tally: Tally) -> FloatArray:
    """For each item, the number of labels that nobody gave it."""
    return np.asarray(len(tally.annotations.values.labels) - np.bincount(tally.items), dtype=float)
