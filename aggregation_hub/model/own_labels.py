"""Columns that keep only the labels that they use, and ways to bring such columns together.

Texts and regions are nearly all different. So a part of a question that kept all its labels would
keep all its answers too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from aggregation_hub.arrays import IntArray
from aggregation_hub.model.annotations import Annotations, V
from aggregation_hub.model.consensus import Consensus
from aggregation_hub.model.values import Values


def shares_labels(values: Values[Any]) -> bool:
    """Whether every part of a question has all its labels, as it does if they are a few classes."""
    return values.needs_all_labels or values.one_class


def used_codes(values: Values[Any]) -> IntArray:
    """The codes of the labels that some row has, in rising order."""
    if len(values) < len(values.labels):
        return np.unique(values.codes)
    return np.flatnonzero(np.bincount(values.codes))


def used_labels(values: Values[Any]) -> tuple[Any, ...]:
    return tuple(values.with_codes(used_codes(values)))


def trimmed(values: V) -> V:
    """The same rows without the labels that none of them has, unless all parts share them."""
    if shares_labels(values) or len(used := used_codes(values)) == len(values.labels):
        return values
    labels = tuple(values.with_codes(used))
    codes = np.searchsorted(used, values.codes)
    return replace(values, codes=codes, labels=labels, _yardstick=values.yardstick)


def widened(values: V, more: Iterable[Any]) -> V:
    """The same rows and the same yardstick, with room for more labels."""
    if not (new := set(more)) or not (new := new.difference(values.labels)):
        return values
    wider = replace(values.of([*values.labels, *new]), _yardstick=values.yardstick)
    return wider.take(values.codes)


def measured_with(values: V, more: Iterable[Any]) -> V:
    """The same column, with the yardstick of a question that has more labels."""
    labels = sorted({*values.yardstick, *more})
    return replace(values, _yardstick=tuple(sorted(set(values.pick_yardstick(labels)))))


def column_of(labels: Sequence[Any], *, like: V) -> V:
    """A row for each of `labels`, in the codes of a column that has them all."""
    code_of = {label: code for code, label in enumerate(like.labels)} if labels else {}
    return like.with_codes(np.array([code_of[label] for label in labels], dtype=np.int64))


def recoded(values: Values[Any], *, like: V) -> V:
    """The same rows in the codes of another column, which has all the labels of those rows."""
    if values.labels is like.labels or values.labels == like.labels:
        return like.with_codes(values.codes)
    used, codes = used_codes(values), np.zeros(len(values.labels), dtype=np.int64)
    codes[used] = column_of(list(values.with_codes(used)), like=like).codes
    return like.with_codes(codes[values.codes])


def joined(columns: Sequence[V]) -> V:
    """The rows of several parts of one question, one after the other, with its yardstick."""
    first, *others = columns
    labels = chain.from_iterable(each.labels for each in others if each.labels != first.labels)
    every = widened(first, labels)
    if all(len(each.labels) == len(every.labels) for each in columns):
        return every.with_codes(np.concatenate([each.codes for each in columns]))
    code_of = {label: code for code, label in enumerate(every.labels)}
    codes = [
        np.array([code_of[label] for label in each.labels], dtype=np.int64)[each.codes]
        for each in columns
    ]
    return every.with_codes(np.concatenate(codes))


def with_values(annotations: Annotations[V], values: V) -> Annotations[V]:
    """The annotations with their answers in other codes, and their gold and decisions to match."""
    gold, decided = annotations.gold, annotations.decided
    return replace(
        annotations,
        values=values,
        gold=replace(gold, values=recoded(gold.values, like=values)),
        decided=replace(decided, values=recoded(decided.values, like=values)) if decided else None,
    )


def with_own_labels(block: Annotations[V]) -> Annotations[V]:
    """The block, with only the labels of its answers, its gold and its decisions."""
    if shares_labels(block.values):
        return block
    codes = np.concatenate([block.values.codes, block.known.values.codes, block.gold.values.codes])
    own = trimmed(block.values.with_codes(codes))
    return with_values(block, own.take(slice(len(block))))


def with_own_consensus(consensus: Consensus[V]) -> Consensus[V]:
    """The consensus, without the labels that no item has and that have no probability."""
    if consensus.probabilities is not None:
        return consensus
    return replace(consensus, values=trimmed(consensus.values))
