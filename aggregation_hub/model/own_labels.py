"""Columns that keep only the labels that they use.

Texts and regions are nearly all different. So a part of a question that kept all its labels would
keep all its answers too.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aggregation_hub.model.annotations import Annotations, V
from aggregation_hub.model.values import Values


def has_few_labels(values: Values[Any]) -> bool:
    """Whether the kind's labels are classes, which all parts of a question then share."""
    return values.one_class or values.right_or_wrong or values.on_pairs


def trimmed(columns: Sequence[V]) -> list[V]:
    """Columns that share their labels, less those labels that none of them uses."""
    first = columns[0]
    if has_few_labels(first):
        return list(columns)
    used = np.unique(np.concatenate([column.codes for column in columns]))
    if len(used) == len(first.labels):
        return list(columns)
    labels = tuple(first.labels[code] for code in used.tolist())
    shared = replace(first, codes=used[:0], labels=labels, _yardstick=first.yardstick)
    return [shared.with_codes(np.searchsorted(used, column.codes)) for column in columns]


def with_own_labels(block: Annotations[V]) -> Annotations[V]:
    """The block, with only the labels of its answers, its gold and its decisions."""
    decided = block.decided or block.gold
    values, gold, decisions = trimmed([block.values, block.gold.values, decided.values])
    return replace(
        block,
        values=values,
        gold=replace(block.gold, values=gold),
        decided=replace(decided, values=decisions) if block.decided else None,
    )
