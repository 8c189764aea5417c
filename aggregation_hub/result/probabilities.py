"""Soft labels: for each item, a probability for each class."""

from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import parts_of
from aggregation_hub.model import Annotations, Consensus, Values
from aggregation_hub.model.review import Decisions

MAX_CLASSES = 1000
"""With more, a table of items by classes could be far larger than the answers."""


def probabilities_table(
    annotations: Annotations[Any], consensus: Consensus[Any], decisions: Decisions | None
) -> pd.DataFrame | None:
    """A row per item and a column per class, or None without classes or with too many.

    They are the method's own where it has any, and otherwise come from the shares of the votes.
    """
    values = annotations.values
    if not (values.one_class or values.many_classes):
        return None
    labels = [*values.labels, *consensus.values.labels]
    classes = list(dict.fromkeys(name for label in labels for name in values.classes(label)))
    if len(classes) > MAX_CLASSES:
        return None
    if consensus.probabilities is not None and values.one_class:
        by_label = _by_label(consensus.values, classes)
        chances = consensus.probabilities @ by_label
    else:
        chances = _from_votes(annotations, consensus, classes)
    known = annotations.known
    chances[known.items] = _in_rows(known.values, classes).toarray()
    table = pd.DataFrame(chances, annotations.item_ids, classes)
    if decisions is not None:
        unvoted = ~decisions.item_ids.isin(annotations.item_ids)
        certain = _in_rows(decisions.values.take(unvoted), classes).toarray()
        table = pd.concat([table, pd.DataFrame(certain, decisions.item_ids[unvoted], classes)])
    return table.rename_axis("item")


def _from_votes(
    annotations: Annotations[Any], consensus: Consensus[Any], classes: list[str]
) -> FloatArray:
    votes = np.concatenate(parts_of(annotations).collect(_votes_per_class, classes))
    if not annotations.values.right_or_wrong or len(classes) < 2:
        return np.asarray(votes / annotations.answers_per_item[:, None])
    # The label has its confidence. The rest goes to the other votes or, without any, to all others.
    chosen, confidence = (
        _in_rows(consensus.values, classes).toarray(),
        consensus.confidence[:, None],
    )
    others = votes * (1 - chosen)
    others = np.where(others.any(axis=1, keepdims=True), others, 1 - chosen)
    return np.asarray(
        chosen * confidence + (1 - confidence) * others / others.sum(1, keepdims=True)
    )


def _votes_per_class(part: Annotations[Any], classes: list[str]) -> FloatArray:
    from scipy.sparse import csr_array

    layout = (np.ones(len(part)), np.arange(len(part)), part.offsets)
    return np.asarray((csr_array(layout) @ _in_rows(part.values, classes)).toarray())


def _in_rows(values: Values[Any], classes: list[str]) -> Any:
    """A sparse table of rows by classes, with a 1 where the row's label has the class."""
    return _by_label(values, classes)[values.codes]


def _by_label(values: Values[Any], classes: list[str]) -> Any:
    from scipy.sparse import lil_array

    column_of = {name: column for column, name in enumerate(classes)}
    table = lil_array((len(values.labels), len(classes)))
    for code, label in enumerate(values.labels):
        for name in values.classes(label):
            table[code, column_of[name]] = 1
    return table.tocsr()
