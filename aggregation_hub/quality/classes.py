"""The classes inside labels, for figures that are given label by label."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import scipy

from aggregation_hub.kinds import Taxonomies
from aggregation_hub.model import Values

_CLASSES_IN: dict[str, Callable[[Any], Iterable[str]]] = {
    "multilabel": lambda names: names,
    "taxonomy": lambda paths: map(" > ".join, Taxonomies.nodes(paths)),
    "spans": lambda spans: (span.label for span in spans),
    "boxes": lambda boxes: (box.label for box in boxes),
}
ONE_CLASS_KINDS = ("choice", "similarity", "preference", "rating")
"""The kinds whose whole label is a class. Numbers and texts have no classes."""


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes that some columns of labels use."""

    names: list[str]
    _tables: list[tuple[Values[Any], Any]]
    """For each column, a sparse table of its distinct labels by classes."""

    @classmethod
    def of(cls, *columns: Values[Any]) -> Self:
        distinct = {id(values.labels): values for values in columns}.values()
        contents = [_by_label(values) for values in distinct]
        names = list(dict.fromkeys(chain.from_iterable(chain.from_iterable(contents))))
        if columns[0].kind not in ONE_CLASS_KINDS:
            names.sort()
        tables = [_table(labels, names) for labels in contents]
        return cls(names, list(zip(distinct, tables, strict=True)))

    def in_rows(self, values: Values[Any]) -> Any:
        """A sparse table of rows by classes, with a 1 where the row's label has the class."""
        table = next(table for column, table in self._tables if column.labels is values.labels)
        return table[values.codes]


def _table(labels: list[set[str]], names: list[str]) -> Any:
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of[name] for label in labels for name in label], dtype=np.int32)
    starts = np.cumsum([0, *map(len, labels)], dtype=np.int32)
    layout = (np.ones(len(codes), np.int32), codes, starts)
    return scipy.sparse.csr_array(layout, shape=(len(labels), len(names))).sorted_indices()


def _by_label(values: Values[Any]) -> list[set[str]]:
    if values.kind in ONE_CLASS_KINDS:
        return [{values.to_text(label)} for label in values.labels]
    if classes_in := _CLASSES_IN.get(values.kind):
        return [set(classes_in(label)) for label in values.labels]
    return [set()] * len(values.labels)
