"""Simulated crowds that answer choices, with a planted truth for a method to recover."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import TEXT_DTYPE, IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.reading import read_answers


@dataclass(frozen=True, eq=False)
class Crowd:
    """Simulated answers, as a table that `aggregate` reads, and the truth behind them."""

    answers: pd.DataFrame
    truth: "pd.Series[Any]"
    """The right label, indexed by item id."""
    kind: str = "choice"

    def annotations(self) -> Annotations[Any]:
        """The answers, ready for a plugin."""
        return read_answers(self.answers, kind=self.kind)

    def score(self, annotations: Annotations[Any], consensus: Consensus[Any]) -> float:
        """The consensus's mean similarity to the truth: for choices, its accuracy."""
        gold = pd.DataFrame({"item": self.truth.index, "label": self.truth.to_numpy()})
        truth = read_answers(self.answers, kind=self.kind, gold=gold).gold
        assert len(truth) == annotations.item_count
        return float(np.mean(truth.values.similarity(consensus.values)))


def simulate_choices(
    *,
    items: int = 200,
    workers: int = 10,
    classes: int = 3,
    answers_per_item: int = 5,
    accuracy: tuple[float, float] = (0.5, 0.95),
    seed: int = 0,
) -> Crowd:
    """Independent workers, whose accuracy runs evenly from the first, `w0`, to the last."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=items)
    item, worker = assign_workers(items, workers, answers_per_item, random)
    right = random.random(len(item)) < np.linspace(*accuracy, workers)[worker]
    label = (truth[item] + np.where(right, 0, random.integers(1, classes, len(item)))) % classes
    item_ids, labels = _names("i", items), _names("c", classes)
    answers = {
        "item": item_ids[item],
        "worker": _names("w", workers)[worker],
        "label": labels[label],
    }
    return Crowd(pd.DataFrame(answers), pd.Series(labels[truth], index=item_ids))


def assign_workers(
    items: int, workers: int, answers_per_item: int, random: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """The item and the worker of each answer, with different workers within each item."""
    if answers_per_item > workers:
        raise ValueError(
            f"{workers} workers cannot give {answers_per_item} answers to an item. "
            "Raise `workers`, or lower `answers_per_item`."
        )
    chosen = np.empty((items, 0), dtype=np.int64)
    for taken in range(answers_per_item):
        pick = random.integers(workers - taken, size=items)
        for earlier in np.sort(chosen, axis=1).T:
            pick += pick >= earlier
        chosen = np.column_stack([chosen, pick])
    return np.repeat(np.arange(items), answers_per_item), chosen.ravel()


def _names(prefix: str, count: int) -> "pd.Index[str]":
    return prefix + pd.RangeIndex(count).astype(TEXT_DTYPE)
