"""The answers that plugins are checked on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.model import Annotations, Consensus, Gold, Pairs, Values
from aggregation_hub.plugins.context import Context
from aggregation_hub.reading import read_answers
from aggregation_hub.registry import KINDS, installed
from aggregation_hub.testing.any_kind import simulate
from aggregation_hub.testing.crowds import Crowd, simulate_choices

_AWKWARD_NAMES = ("007", 'a, "b"\nc', "=1+1", "<b>猫</b>", "NaN")
_CROWDS_KEPT = 32
"""Enough for a crowd of every kind, so that checking many plugins reads each crowd once."""
_HONEST_LABELS = (2, 3, 5, 10)
_HONEST_TEAMS = ((10, 10, (0.6, 0.7)), (10, 5, (0.55, 0.9)), (30, 3, (0.6, 0.7)))
"""The workers, the answers per item, and the range of accuracy: dense, uneven and sparse."""
_HONEST_ITEMS = 600
"""Enough that the luck of breaking ties moves an accuracy by about a point."""


def easy_crowds(kinds: Iterable[str]) -> list[Crowd]:
    """A crowd of each kind that can be simulated. Raises if that is none of them.

    In each crowd, any sound method does clearly better than one worker.
    """
    crowds, reasons = [], []
    for kind in kinds:
        try:
            crowds.append(_easy_crowd(KINDS[kind]))
        except NotImplementedError as error:
            reasons.append(str(error))
    if not crowds:
        raise AssertionError(" ".join(["There are no answers to check on:", *reasons]))
    return crowds


@lru_cache(maxsize=_CROWDS_KEPT)
def _easy_crowd(values_type: type[Values[Any]]) -> Crowd:
    items = 150 if values_type.on_pairs else 60  # Pairs must be enough to link their members.
    return simulate(
        values_type.kind, items=items, workers=9, answers_per_item=7, accuracy=(0.6, 0.95)
    )


@lru_cache(maxsize=1)
def honest_crowds() -> dict[str, Crowd]:
    """Independent workers who choose among 2 to 10 labels, by words that describe them."""
    return {
        f"{labels} labels and {answers} answers an item": simulate_choices(
            items=_HONEST_ITEMS,
            workers=workers,
            classes=labels,
            answers_per_item=answers,
            accuracy=accuracy,
        )
        for labels in _HONEST_LABELS
        for workers, answers, accuracy in _HONEST_TEAMS
    }


def few_answers(crowd: Crowd) -> pd.DataFrame:
    """The answers to a crowd's first few items."""
    return crowd.answers[crowd.answers["item"].isin(crowd.truth.index[:8])]


def read(crowd: Crowd, answers: pd.DataFrame, gold: slice | None = None) -> Annotations[Any]:
    """Some of a crowd's answers, with the truth of a slice of its items as gold."""
    if gold is None:
        return read_answers(answers, kind=crowd.kind, question=crowd.kind)
    known = crowd.truth.iloc[gold]
    table = pd.DataFrame({"item": known.index, "label": known.to_numpy()})
    return read_answers(answers, kind=crowd.kind, question=crowd.kind, gold=table)


@lru_cache(maxsize=2)  # Several checks use the same answers, and regions are slow to fuse.
def vote(annotations: Annotations[Any]) -> Consensus[Any]:
    """What an earlier step of the chain might have decided."""
    majority = installed().aggregator("majority", type(annotations.values))
    return majority().aggregate(annotations, Context(warn=lambda _: None))


def edge_cases(crowd: Crowd) -> Iterator[tuple[str, Annotations[Any]]]:
    """Small and lopsided questions, each with words that describe it."""
    for case, kept in _edge_cases(crowd):
        # Only the read-only arrays are shared, so one faulty plugin cannot spoil the next's case.
        yield case, replace(kept, columns=dict(kept.columns), dropped=dict(kept.dropped))


@lru_cache(maxsize=_CROWDS_KEPT)
def _edge_cases(crowd: Crowd) -> list[tuple[str, Annotations[Any]]]:
    few = few_answers(crowd)
    items, workers = few["item"], few["worker"]
    tables = {
        "a single answer": few.head(1),
        "a single item": few[items == items.iloc[0]],
        "a single worker": few[workers == workers.iloc[0]],
        "one answer per item": few.groupby("item").head(1),
        "two answers per item": few.groupby("item").head(2),
        "a new worker for every answer": few.assign(worker=np.arange(len(few))),
        "the same label everywhere": few.assign(label=few["label"].iloc[0]),
        "awkward ids": few.replace(
            {
                "item": dict(zip(items.unique(), _AWKWARD_NAMES, strict=False)),
                "worker": dict(zip(workers.unique(), _AWKWARD_NAMES, strict=False)),
            }
        ),
    }
    with_gold = read(crowd, few, gold=slice(3))
    if with_gold.values.can_be_empty:
        tables["nothing marked anywhere"] = few.assign(label="[]")
    cases = {name: read(crowd, table) for name, table in tables.items()} | {"gold": with_gold}
    wrong = few[few["label"] != crowd.truth.iloc[0]]
    if (wrong["item"] == crowd.truth.index[0]).any():
        cases["a gold label that nobody gave"] = read(crowd, wrong, gold=slice(1))
    return list(cases.items())


@dataclass(frozen=True)
class Shuffle:
    """The same answers under other names, and so in another order.

    Each array says where an answer, an item or a member of the original went.
    """

    annotations: Annotations[Any]
    answers: IntArray
    items: IntArray
    members: IntArray


def shuffle(original: Annotations[Any], *, items: bool) -> Shuffle:
    """Deals out anew the names of the items and their members, or else those of the workers."""
    random = np.random.default_rng(0)

    def places(count: int, moved: bool) -> IntArray:
        return random.permutation(count) if moved else np.arange(count)

    pairs, gold = original.pairs, original.gold
    item, worker = places(original.item_count, items), places(original.worker_count, not items)
    member = places(len(pairs.member_ids) if pairs else 0, items)
    rows = np.lexsort((worker[original.workers], item[original.items]))
    item_rows, gold_rows = np.argsort(item), np.argsort(item[gold.items])
    shuffled = replace(
        original,
        items=item[original.items][rows],
        workers=worker[original.workers][rows],
        values=original.values.take(rows),
        gold=Gold(item[gold.items][gold_rows], gold.values.take(gold_rows)),
        pairs=pairs
        and Pairs(pairs.member_ids, member[pairs.left][item_rows], member[pairs.right][item_rows]),
        columns={name: column[rows] for name, column in original.columns.items()},
    )
    return Shuffle(shuffled, np.argsort(rows), item, member)
