"""The kind `multilabel`: any number of classes."""

from typing import Any

from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.model.values import Values


class Multilabels(Values[tuple[str, ...]]):
    """A sorted tuple of classes per answer. Similarity is the F1 of the two sets."""

    kind = "multilabel"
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
