"""Section 4.1: many small crowds, drawn from one crowd whose items have gold."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from aggregation_hub import Annotations, BoolArray, Choices, Consensus, IntArray

MAX_ITEMS = 50
"""In a panel, which bounds the time of a training step."""
_ITEM_SHARE = 0.8
"""A panel takes no more of the items than this, so that panels differ even with little gold."""


class Panel(NamedTuple):
    """Answers whose gold is set aside, where no method can see it."""

    annotations: Annotations[Choices]
    truth: IntArray
    """For each item, the code of its true label."""

    @classmethod
    def of_gold(cls, annotations: Annotations[Choices]) -> Self:
        """The items that have gold."""
        known = annotations.keep(np.isin(annotations.items, annotations.gold.items), "no gold")
        return cls(replace(known, gold=known.gold.take(slice(0))), known.gold.values.codes)

    def accuracy(self, consensus: Consensus[Choices]) -> float:
        """The share of the items that `consensus` gets right."""
        return float(np.mean(consensus.values.codes == self.truth))

    def halves(self, random: np.random.Generator) -> tuple[Self, Self]:
        """Two panels that share no worker and no item."""
        annotations = self.annotations
        items = (random.permutation(annotations.item_count) % 2)[annotations.items]
        workers = (random.permutation(annotations.worker_count) % 2)[annotations.workers]
        return self.keep(items + workers == 0), self.keep(items + workers == 2)

    def draw(self, crowd_size: int, random: np.random.Generator) -> Self:
        """Some of the items, with the answers of up to `crowd_size` of their workers."""
        annotations = self.annotations
        count = min(MAX_ITEMS, int(np.ceil(_ITEM_SHARE * annotations.item_count)))
        drawn = (random.permutation(annotations.item_count) < count)[annotations.items]
        # Where answers are missing, a panel of idle workers would have next to none.
        activity = annotations.sum_by_worker(drawn)
        size = min(crowd_size, int(np.count_nonzero(activity)))
        workers = random.choice(len(activity), size, replace=False, p=activity / activity.sum())
        return self.keep(drawn & np.isin(annotations.workers, workers))

    def keep(self, answers: BoolArray) -> Self:
        """Only the given answers."""
        truth = self.truth[self.annotations.sum_by_item(answers) > 0]
        return self._replace(annotations=self.annotations.keep(answers, "not drawn"), truth=truth)
