"""The kinds `number` and `rating`."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.model.values import Values

_YARDSTICK_SIZE = 100_000
"""With more different numbers than this, the scale comes from a sample of them."""


class Numbers(Values[float]):
    """One number per answer. Similarity falls in a line, to 0 at a distance of `scale`."""

    kind = "number"
    needs_all_labels = False
    expects = "a finite number, such as 2.5"
    numeric = True

    @classmethod
    def parse(cls, text: str) -> float:
        if not math.isfinite(number := float(text)):
            raise ValueError("not finite")
        return number + 0.0  # -0.0 would print differently from the 0.0 that it equals.

    @classmethod
    def to_json(cls, label: float) -> float:
        return int(label) if float(label).is_integer() and abs(label) < 1e15 else float(label)

    @classmethod
    def describe(cls, label: float, text: str | None = None) -> str:
        return f"{label:.6g}"

    def positions(self) -> FloatArray:
        return self.numbers

    @cached_property
    def numbers(self) -> FloatArray:
        """The number in each row."""
        return self._distinct[self.codes]

    @cached_property
    def _distinct(self) -> FloatArray:
        return np.array(self.labels, dtype=float)

    @classmethod
    def pick_yardstick(cls, labels: Sequence[float]) -> Iterable[float]:
        if len(labels) <= _YARDSTICK_SIZE:
            return labels
        numbers = np.unique(np.array(labels, dtype=float))
        by_hash = np.argsort(pd.util.hash_array(numbers))
        picked: list[float] = numbers[by_hash[:_YARDSTICK_SIZE]].tolist()
        return picked

    @cached_property
    def scale(self) -> float:
        """Twice the middle half of the distinct answers: their range, but for wild guesses."""
        lower, upper = np.quantile(np.clip(self.yardstick, -1e300, 1e300), [0.25, 0.75])
        return 2 * float(upper - lower) or 1.0

    def compare(self, one: float, other: float) -> float:
        return max(0.0, 1 - abs(one - other) / self.scale)

    def similarity(self, other: Self) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.maximum(0.0, 1 - np.abs(self.numbers - other.numbers) / self.scale)

    def with_codes(self, codes: IntArray) -> Self:
        column = super().with_codes(codes)
        if self.labels:
            # Otherwise each small block of rows would go through all the labels again.
            vars(column).update(_distinct=self._distinct, scale=self.scale)
        return column

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[float]:
        return [round(random.uniform(0, 100), 2) for _ in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[float], accuracies: Sequence[float], random: Generator
    ) -> list[float]:
        """Normal errors, whose deviation is 40 at an accuracy of 0."""
        return [
            round(random.normal(truth, 40 * (1 - accuracy)), 2)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]


class Ratings(Numbers):
    """A number on a fixed scale, such as one to five stars."""

    kind = "rating"
    one_class = True

    @cached_property
    def scale(self) -> float:
        """The distance between the lowest and the highest rating given."""
        return self.labels[-1] - self.labels[0] or 1.0

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[float]:
        return [int(random.integers(1, 6)) for _ in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[float], accuracies: Sequence[float], random: Generator
    ) -> list[float]:
        """One to five stars, with normal errors whose deviation is 3 at an accuracy of 0."""
        return [
            round(min(5, max(1, random.normal(truth, 3 * (1 - accuracy)))))
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]
