"""The pool: labels that stand for all the answers to a question, wherever those lie.

Usually it has every label that was given. Where those are very many, as texts and regions are, it
has a sample of them, and every other label counts as the one in the pool that is next in length.
"""

from bisect import bisect_left
from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
from aggregation_hub.execution import labels_given, parts_of
from aggregation_hub.model import Annotations, Values
from aggregation_hub.model.own_labels import joined, shares_labels, trimmed, used_codes
from aggregation_hub.quality.evidence.votes import Votes

MAX_POOL = 20_000
"""A sample of this size tells the agreement by chance to a few thousandths."""


def pool_of(annotations: Annotations[Any]) -> Values[Any]:
    """A column whose `labels` are the pool."""
    values: Values[Any] | None = annotations.values
    if not shares_labels(annotations.values):
        values = labels_given(annotations, MAX_POOL)
    if values is None:
        values = joined(parts_of(annotations).collect(_sample, MAX_POOL / len(annotations)))
    return values.take(slice(0))


def places_in(pool: Values[Any], values: Values[Any]) -> IntArray:
    """For each of the labels of `values` that a row has, the code of its stand-in in the pool."""
    keys = list(map(_by_length, pool.labels))
    order = sorted(range(len(keys)), key=keys.__getitem__)
    keys, used = [keys[code] for code in order], used_codes(values)
    places, last = np.zeros(len(values.labels), dtype=np.int64), len(keys) - 1
    places[used] = [
        order[bisect_left(keys, _by_length(label), hi=last)] for label in values.with_codes(used)
    ]
    return places


def are_drawn(numbers: IntArray, share: float | FloatArray) -> BoolArray:
    """Draws about `share` of some numbers, by a hash that is the same in every process."""
    # From 1, since the hash of 0 is 0.
    return np.asarray(pd.util.hash_array(numbers + 1) / 2.0**64 < share)


def _by_length(label: Any) -> tuple[int, Any]:
    return len(label) if isinstance(label, Sized) else 0, label


def _sample(part: Annotations[Any], share: float) -> Values[Any]:
    """Answers are drawn by their item and their rank on it, which no worker's name changes."""
    votes = Votes.of(part.items, part.values)
    in_order = votes.values.take(np.repeat(np.arange(len(votes)), votes.counts))
    ranks = np.arange(len(part)) - part.offsets[part.items]
    return trimmed(in_order.take(are_drawn((part.items + part.first_item << 32) + ranks, share)))
