"""The classes that labels use, for the statistics that are given class by class."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import scipy

from aggregation_hub.model import Values


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes in some columns of labels. The kind says which classes a label has."""

    names: list[str]
    _indicators: list[tuple[tuple[Any, ...], Any]]
    """Each column's distinct labels, with a sparse indicator matrix of those by classes."""

    @classmethod
    def of(cls, *columns: Values[Any]) -> Self:
        distinct = list({id(values.labels): values for values in columns}.values())
        classes = [_classes_per_label(values) for values in distinct]
        names = list(dict.fromkeys(chain.from_iterable(chain.from_iterable(classes))))
        # Labels that are classes keep their own order, in which a rating of 10 comes after 9.
        if not columns[0].one_class:
            names.sort()
        matrices = [_indicator_matrix(per_label, names) for per_label in classes]
        return cls(
            names, [(each.labels, matrix) for each, matrix in zip(distinct, matrices, strict=True)]
        )

    def indicators(self, values: Values[Any]) -> Any:
        """A sparse matrix of rows by classes, with a 1 where the row's label has the class.

        `values` must share its `labels` with one of the columns that this was made of.
        """
        own = values.labels
        matrix = next(each for labels, each in self._indicators if labels is own or labels == own)
        return matrix[values.codes]


def _classes_per_label(values: Values[Any]) -> list[tuple[str, ...]]:
    return [tuple(set(values.classes(label))) for label in values.labels]


def _indicator_matrix(classes_per_label: list[tuple[str, ...]], names: list[str]) -> Any:
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of[name] for name in chain(*classes_per_label)], dtype=np.int32)
    starts = np.cumsum([0, *map(len, classes_per_label)], dtype=np.int32)
    layout = (np.ones(len(codes), np.int32), codes, starts)
    shape = (len(classes_per_label), len(names))
    return scipy.sparse.csr_array(layout, shape=shape).sorted_indices()
