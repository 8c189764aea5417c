"""The kind `choice`: one class out of several."""

from typing import ClassVar, Self

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.model.values import Values


class Choices(Values[str]):
    """One class per answer. Two answers are either the same or have nothing in common."""

    kind = "choice"
    expects = "the name of a class"
    one_class = True
    right_or_wrong = True
    examples: ClassVar[tuple[str, ...]] = ("c0", "c1", "c2")

    @classmethod
    def parse(cls, text: str) -> str:
        return text.strip()

    def compare(self, one: str, other: str) -> float:
        return float(one == other)

    def similarity(self, other: Self) -> FloatArray:
        if other.labels is self.labels:
            return np.equal(self.codes, other.codes).astype(float)
        return super().similarity(other)
