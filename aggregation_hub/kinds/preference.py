"""The kind `preference`: which of these two things is better?"""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from aggregation_hub.arrays import BoolArray
from aggregation_hub.kinds.simulation import slip
from aggregation_hub.model.values import Values

_OUTCOMES = ("left", "right", "tie")


class Preferences(Values[str]):
    """The winner of a pair. `labels` is always ("left", "right", "tie")."""

    kind = "preference"
    expects = "left, right, tie, or the name of the pair's winner"
    on_pairs = True
    one_class = True
    picks_a_side = True

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return isinstance(plain, str) and plain.lower() in _OUTCOMES

    @classmethod
    def of(cls, labels: Iterable[str]) -> Self:
        return cls(np.array([_OUTCOMES.index(label) for label in labels], np.int64), _OUTCOMES)

    @classmethod
    def parse(cls, text: str) -> str:
        return _OUTCOMES[_OUTCOMES.index(text.strip().lower())]

    def compare(self, one: str, other: str) -> float:
        return 1.0 if one == other else 0.5 if "tie" in (one, other) else 0.0

    def mirrored(self, rows: BoolArray) -> Self:
        """The same outcomes, with left and right changing places in the given rows."""
        return self.with_codes(np.where(rows & (self.codes < 2), 1 - self.codes, self.codes))

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[str]:
        """The member with the higher number wins."""
        return ["left" if left > right else "right" for left, right in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[str], accuracies: Sequence[float], random: Generator
    ) -> list[str]:
        return [
            slip(truth, ("left", "right"), accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]
