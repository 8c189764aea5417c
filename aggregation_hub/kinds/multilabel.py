"""The kind `multilabel`: any number of classes."""

from collections.abc import Sequence
from typing import Any

from numpy.random import Generator

from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.model.values import Values

_SIMULATED_CLASSES = tuple("abcdefgh")
_SHARE_THAT_APPLY = 0.3


class Multilabels(Values[tuple[str, ...]]):
    """A sorted tuple of classes per answer. Similarity is the F1 of the two sets."""

    kind = "multilabel"
    needs_all_labels = False
    expects = 'a JSON list of classes, such as ["a", "b"], or one class'
    can_be_empty = True
    is_list = True
    many_classes = True

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return isinstance(plain, list) and not (plain and isinstance(plain[0], dict | list))

    @classmethod
    def parse(cls, text: str) -> tuple[str, ...]:
        names = parse_list(text) if text.lstrip().startswith("[") else [text]
        return tuple(sorted({parse_name(name) for name in names}))

    @classmethod
    def to_json(cls, label: tuple[str, ...]) -> list[str]:
        return list(label)

    @classmethod
    def classes(cls, label: tuple[str, ...]) -> tuple[str, ...]:
        return label

    @classmethod
    def describe(cls, label: tuple[str, ...], text: str | None = None) -> str:
        return ", ".join(label)

    def compare(self, one: tuple[str, ...], other: tuple[str, ...]) -> float:
        return dice(len(set(one) & set(other)), len(one), len(other))

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[tuple[str, ...]]:
        return [
            tuple(name for name in _SIMULATED_CLASSES if random.random() < _SHARE_THAT_APPLY)
            for _ in items
        ]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[tuple[str, ...]], accuracies: Sequence[float], random: Generator
    ) -> list[tuple[str, ...]]:
        """Workers add a wrong class a quarter as often as they miss a right one."""
        return [
            tuple(
                name
                for name in _SIMULATED_CLASSES
                if random.random() < (accuracy if name in truth else (1 - accuracy) / 4)
            )
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]
