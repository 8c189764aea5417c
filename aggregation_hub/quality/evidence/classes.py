"""The classes that labels use, for the statistics that are given class by class."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import scipy

from aggregation_hub.model import Values
from aggregation_hub.model.own_labels import used_codes


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes in some columns of labels. The kind says which classes a label has."""

    names: list[str]

    @classmethod
    def of(cls, *columns: Values[Any]) -> Self:
        distinct = {id(values.labels): values for values in columns}.values()
        classes = (values.classes(label) for values in distinct for label in values.labels)
        names = list(dict.fromkeys(chain.from_iterable(classes)))
        # Labels that are classes keep their own order, in which a rating of 10 comes after 9.
        return cls(names if columns[0].one_class else sorted(names))

    def indicators(self, values: Values[Any]) -> Any:
        """A sparse matrix of rows by classes, with a 1 where the row's label has the class."""
        used, code_of = used_codes(values), {name: code for code, name in enumerate(self.names)}
        per_label = [set(values.classes(label)) for label in values.with_codes(used)]
        codes = np.array([code_of[name] for name in chain(*per_label)], dtype=np.int32)
        sizes = np.zeros(len(values.labels) + 1, dtype=np.int32)
        sizes[used + 1] = list(map(len, per_label))
        layout = (np.ones(len(codes), np.int32), codes, np.cumsum(sizes, dtype=np.int32))
        by_label = scipy.sparse.csr_array(layout, shape=(len(values.labels), len(self.names)))
        return by_label.sorted_indices()[values.codes]
