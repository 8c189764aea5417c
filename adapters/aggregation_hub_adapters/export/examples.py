"""One question's labelled items, as every format takes them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from aggregation_hub import QuestionResult, RunResult
from aggregation_hub.provisional import DONE
from aggregation_hub_adapters.export.material import Material

SPLITS = ("train", "validation", "test")

_SPLIT_KEY = "hub export split"
"""Changing this would move items between the splits of every project."""


class Example(NamedTuple):
    item: str
    label: Any
    """In the kind's JSON form."""
    confidence: float
    tied: bool
    status: str
    pair: tuple[str, str] | None


@dataclass(frozen=True)
class Examples:
    """The items to export, by split. Without a split, all are under the name ""."""

    question: QuestionResult
    material: Material
    stem: str
    """The question's name, made safe for a file's."""
    splits: Mapping[str, Sequence[Example]]
    left_out: int
    """How many items are not finished, if only finished ones were asked for."""
    warn: Callable[[str], None]

    @classmethod
    def of(
        cls,
        result: RunResult,
        material: Material,
        stem: str,
        *,
        finished_only: bool,
        shares: Sequence[float],
        warn: Callable[[str], None],
    ) -> Self:
        question = result.questions[material.annotations.question]
        table = result.consensus[result.consensus["question"] == question.name]
        pairs: list[tuple[str, str] | None] = [None] * len(table)
        if question.annotations.pairs is not None:
            pairs = list(zip(table["left"], table["right"], strict=True))
        columns = [table[name] for name in ("item", "label", "confidence", "tied")]
        every = list(map(Example, *columns, question.statuses, pairs))
        kept = [each for each in every if each.status in DONE or not finished_only]
        return cls(question, material, stem, _split(kept, shares), len(every) - len(kept), warn)

    def __iter__(self) -> Iterator[Example]:
        return (example for part in self.splits.values() for example in part)

    def file_name(self, split: str, ending: str) -> str:
        return ".".join(filter(None, (self.stem, split, ending)))

    @cached_property
    def classes(self) -> list[str]:
        """Every class on offer or in use, so that each has the same number in every split."""
        annotations = self.material.annotations
        names = set(annotations.declared_labels)
        for values in (annotations.values, self.question.consensus.values):
            names.update(name for label in values.labels for name in values.classes(label))
        return sorted(names)


def _split(examples: Sequence[Example], shares: Sequence[float]) -> dict[str, list[Example]]:
    """Each example's split depends on its id alone. Splits that get none are left out."""
    if not shares or not examples:
        return {"": list(examples)}
    ids = np.array([_stable_id(example) for example in examples], dtype=object)
    places = pd.util.hash_array(ids, hash_key=_SPLIT_KEY, categorize=False) / 2.0**64
    positions = np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), places, side="right")
    splits: dict[str, list[Example]] = {name: [] for name in SPLITS}
    for example, position in zip(examples, positions, strict=True):
        splits[SPLITS[position]].append(example)
    return {name: part for name, part in splits.items() if part}


def _stable_id(example: Example) -> str:
    """A pair that is named after its members may turn round as answers arrive."""
    if example.pair and example.item.replace("\\", "") == "|".join(example.pair).replace("\\", ""):
        return "|".join(sorted(example.pair))
    return example.item
