"""The classes inside labels, for figures that are given label by label."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from aggregation_hub.kinds import Taxonomies, Values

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
    """The names of the classes that some columns of labels use."""

    names: list[str]

    @classmethod
    def of(cls, *columns: Values[Any]) -> Self:
        names = (name for values in columns for label in _by_label(values) for name in label)
        distinct = list(dict.fromkeys(names))
        return cls(distinct if columns[0].kind in ONE_CLASS_KINDS else sorted(distinct))

    def in_rows(self, values: Values[Any]) -> Any:
        """A sparse table of rows by classes, with a 1 where the row's label has the class."""
        code_of = {name: code for code, name in enumerate(self.names)}
        codes = [sorted(map(code_of.__getitem__, label)) for label in _by_label(values)]
        columns = np.array([code for label in codes for code in label], dtype=np.int32)
        starts = np.cumsum([0, *map(len, codes)], dtype=np.int32)
        layout = (np.ones(len(columns), np.int32), columns, starts)
        return scipy.sparse.csr_array(layout, shape=(len(codes), len(self.names)))[values.codes]


def _by_label(values: Values[Any]) -> list[set[str]]:
    if values.kind in ONE_CLASS_KINDS:
        return [{values.to_text(label)} for label in values.labels]
    classes_in = _CLASSES_IN.get(values.kind, lambda _: ())
    return [set(classes_in(label)) for label in values.labels]
