"""All the answers to one question."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation_hub.arrays import (
    TEXT_DTYPE,
    BoolArray,
    FloatArray,
    IntArray,
    Rows,
    freeze,
    renumber,
)
from aggregation_hub.model.content import Content
from aggregation_hub.model.values import Values

V = TypeVar("V", bound=Values[Any])

MODEL_PREFIX = "model:"
MIN_TO_CHECK_A_MODEL = 30
"""The fewest items on which to judge a model by people, as in the alternative annotator test."""


@dataclass(frozen=True, eq=False)
class Gold(Generic[V]):
    """The known labels of some items. `items` holds their codes, in rising order."""

    items: IntArray
    values: V

    def __post_init__(self) -> None:
        freeze(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Rows) -> Self:
        """The gold of some of these items."""
        return replace(self, items=self.items[rows], values=self.values.take(rows))


@dataclass(frozen=True, eq=False)
class Pairs:
    """The two members of each item, as codes into `member_ids`, for the kinds on pairs."""

    member_ids: "pd.Index[str]"
    left: IntArray
    right: IntArray

    def __post_init__(self) -> None:
        freeze(self.left, self.right)

    def take(self, items: Rows) -> Self:
        """The pairs of some items. Every member stays, even one that is left in no pair."""
        return replace(self, left=self.left[items], right=self.right[items])


@dataclass(frozen=True, eq=False)
class Annotations(Generic[V]):
    """One row per answer, sorted by item. Every item has an answer, and no worker has two on it.

    Build one from a table with `read_answers`.
    """

    question: str
    item_ids: "pd.Index[str]"
    worker_ids: "pd.Index[str]"
    items: IntArray
    """For each answer, its item's position in `item_ids`."""
    workers: IntArray
    """For each answer, its worker's position in `worker_ids`."""
    values: V
    """For each answer, its label."""
    gold: Gold[V]
    """Labels known to be right, if any. They share `values.labels`."""
    pairs: Pairs | None = None
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Facts about each answer that only some sources have.

    `seconds` is the time spent (NaN if unknown), `timestamp` when it was given (NaT if unknown),
    `prefill` the text of the label that it started from ("" if none), and `swapped` whether the
    worker saw the pair's right member on the left. Preferences refer to the pair's own order.
    `decision` marks an answer as final, whoever gave it. The host takes those out of the vote.
    """
    declared_labels: tuple[str, ...] = ()
    """The classes on offer, used or not. No built-in method's result depends on them."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many answers were left out, by reason."""
    first_item: int = 0
    """In a block, the code that its item 0 has in the whole question."""
    decided: Gold[V] | None = None
    """Reviewers' labels on items without gold, if any. They too share `values.labels`.

    These items were picked for being doubtful, so they are no random sample: a worker's accuracy
    on them is lower than on the rest. Methods should take them through `known`.
    """
    content: Content | None = None
    """The items' text or vectors, if the user has named a field for them."""
    named_models: tuple[str, ...] | None = ()
    """The workers that are models, beside those whose id starts with `model:`. None: nobody is."""

    def __post_init__(self) -> None:
        freeze(self.items, self.workers, *self.columns.values())

    def __len__(self) -> int:
        return len(self.items)

    @property
    def kind(self) -> str:
        return self.values.kind

    @property
    def item_count(self) -> int:
        return len(self.item_ids)

    @property
    def worker_count(self) -> int:
        return len(self.worker_ids)

    @cached_property
    def known(self) -> Gold[V]:
        """Every label that is certain: the gold, and the reviewers' decisions.

        A method that fixes these labels and learns from all items alike is not misled by how they
        were picked, since that depended only on answers that it sees too (Rubin, 1976).
        """
        return self.gold if self.decided is None else overruled(self.gold, by=self.decided)

    @cached_property
    def answers_per_item(self) -> IntArray:
        return np.bincount(self.items, minlength=self.item_count)

    @cached_property
    def answers_per_worker(self) -> IntArray:
        return np.bincount(self.workers, minlength=self.worker_count)

    @cached_property
    def is_model(self) -> BoolArray:
        """For each worker, whether it is a model. Names are compared in any case."""
        if self.named_models is None:
            return np.zeros(self.worker_count, dtype=bool)
        names = self.worker_ids.str.lower()
        is_named = names.isin([name.lower() for name in self.named_models])
        return np.asarray(is_named | names.str.startswith(MODEL_PREFIX), dtype=bool)

    @cached_property
    def people_per_item(self) -> IntArray:
        if not self.is_model.any():
            return self.answers_per_item
        return np.bincount(self.items[~self.is_model[self.workers]], minlength=self.item_count)

    @property
    def models_per_item(self) -> IntArray:
        return self.answers_per_item - self.people_per_item

    @property
    def is_checked(self) -> BoolArray:
        """For each item, whether a person has labelled it: by an answer, a decision or gold."""
        is_checked = self.people_per_item > 0
        is_checked[self.known.items] = True
        return is_checked

    @cached_property
    def offsets(self) -> IntArray:
        """Item `i` has the rows from `offsets[i]` up to `offsets[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.answers_per_item)])

    def sum_by_item(self, per_answer: FloatArray | BoolArray) -> FloatArray:
        """Adds up a number per answer into a number per item."""
        return np.asarray(np.bincount(self.items, per_answer, self.item_count), dtype=float)

    def sum_by_worker(self, per_answer: FloatArray | BoolArray) -> FloatArray:
        """Adds up a number per answer into a number per worker."""
        return np.asarray(np.bincount(self.workers, per_answer, self.worker_count), dtype=float)

    def keep(self, answers: BoolArray, reason: str) -> Self:
        """Only the given answers, with the others counted under `reason`.

        Items and workers that are left without an answer go too, and the rest are renumbered.
        """
        items, item_stays = renumber(self.items[answers], self.item_count)
        workers, worker_stays = renumber(self.workers[answers], self.worker_count)
        return replace(
            self,
            item_ids=self.item_ids[item_stays],
            worker_ids=self.worker_ids[worker_stays],
            items=items,
            workers=workers,
            values=self.values.take(answers),
            gold=gold_among(self.gold, item_stays),
            decided=gold_among(self.decided, item_stays) if self.decided else None,
            pairs=self.pairs and self.pairs.take(item_stays),
            columns={name: column[answers] for name, column in self.columns.items()},
            dropped=dict(Counter(self.dropped) + Counter({reason: len(self) - len(items)})),
        )

    def block(self, start: int, stop: int) -> Self:
        """The items from `start` up to `stop`, numbered from 0. Workers keep their codes."""
        rows = slice(*np.searchsorted(self.items, [start, stop]))
        return replace(
            self,
            item_ids=self.item_ids[start:stop],
            items=self.items[rows] - start,
            workers=self.workers[rows],
            values=self.values.take(rows),
            gold=gold_between(self.gold, start, stop),
            decided=gold_between(self.decided, start, stop) if self.decided else None,
            pairs=self.pairs and self.pairs.take(slice(start, stop)),
            columns={name: column[rows] for name, column in self.columns.items()},
            first_item=self.first_item + start,
        )

    def to_frame(self) -> pd.DataFrame:
        """The answers as a table of `item`, `worker` and `label`, with labels as text."""
        texts = pd.Index(
            [self.values.to_text(label) for label in self.values.labels], dtype=TEXT_DTYPE
        )
        return pd.DataFrame(
            {
                "item": self.item_ids[self.items],
                "worker": self.worker_ids[self.workers],
                "label": texts[self.values.codes],
                **self.columns,
            }
        )


def overruled(labels: Gold[V], *, by: Gold[V]) -> Gold[V]:
    """The items of both. Where both have a label, that of `by` counts."""
    items, first = np.unique(np.concatenate([by.items, labels.items]), return_index=True)
    return Gold(items, by.values.concatenate([by.values, labels.values]).take(first))


def gold_among(known: Gold[V], item_stays: BoolArray) -> Gold[V]:
    """The gold of the items that stay, in the codes that they have without the others."""
    known = known.take(item_stays[known.items])
    return replace(known, items=(np.cumsum(item_stays) - 1)[known.items])


def gold_between(known: Gold[V], start: int, stop: int) -> Gold[V]:
    """The gold of the items from `start` up to `stop`, numbered from 0."""
    known = known.take(slice(*np.searchsorted(known.items, [start, stop])))
    return replace(known, items=known.items - start)


def count_distinct(ids: Sequence["pd.Index[str]"]) -> int:
    """How many different items, or workers, several questions have."""
    if len(ids) < 2:
        return sum(map(len, ids))
    return ids[0].append(list(ids[1:])).nunique()
