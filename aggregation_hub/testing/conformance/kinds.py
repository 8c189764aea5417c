"""The checks for a kind of answer."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from aggregation_hub.model import Values
from aggregation_hub.model.figures import Figure
from aggregation_hub.model.values import PARSE_ERRORS
from aggregation_hub.plugins.blame import blaming, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.registry import installed
from aggregation_hub.testing.conformance.cases import edge_cases
from aggregation_hub.testing.conformance.evidence import expect, may_refuse
from aggregation_hub.testing.crowds import Crowd

_LABELS_COMPARED = 25
"""Every pair of labels is compared, so a few labels make many cases."""
_ROUNDING = 1e-6
_ODD_CELLS = ("?", "7", "null", "[]", "{}", "[7]", "[[]]", "[{}]", '["a", null]', '{"a": 1}', "[")


@dataclass
class KindChecks:
    values_type: type[Values[Any]]
    crowd: Crowd

    @cached_property
    def labels(self) -> list[Any]:
        """Some distinct labels: the kind's examples first, and then the crowd's."""
        texts = dict.fromkeys([*self.values_type.examples, *self.crowd.answers["label"]])
        return [self.values_type.parse(str(text)) for text in list(texts)[:_LABELS_COMPARED]]

    def round_trip(self) -> None:
        kind = self.values_type
        for label in self.labels:
            json.dumps(kind.to_json(label), allow_nan=False)
            text = kind.to_text(label)
            expect(
                kind.parse(text) == label, f"{label!r} is written as {text}, and read otherwise."
            )

    def ordering(self) -> None:
        for one, other in product(self.labels, repeat=2):
            expect(
                [one < other, one == other, other < one].count(True) == 1,
                f"{one!r} and {other!r} have no order. Use tuples, text or numbers, and no NaN.",
            )
        forwards, backwards = (self.values_type.of(self.labels[::step]) for step in (1, -1))
        expect(forwards.labels == backwards.labels, "its codes depend on the order of the rows.")
        expect(list(forwards) == self.labels, "a column does not give back the labels put in it.")

    def similarity(self) -> None:
        column, count = self.values_type.of(self.labels), len(self.labels)
        scores = np.array([[column.compare(one, other) for other in column] for one in column])
        laws = {
            "is not from 0 to 1": (scores >= 0) & (scores <= 1 + _ROUNDING),
            "is not 1": np.isclose(scores, 1, atol=_ROUNDING) | ~np.eye(count, dtype=bool),
            "changes with their order": np.isclose(scores, scores.T, atol=_ROUNDING),
        }
        rows, columns = np.indices(scores.shape).reshape(2, -1)
        in_bulk = column.take(rows).similarity(column.take(columns)).reshape(scores.shape)
        laws["differs between `similarity` and `compare`"] = np.isclose(in_bulk, scores)
        if self.values_type.right_or_wrong:
            laws["is neither 0 nor 1, despite `right_or_wrong`"] = np.isin(scores, (0, 1))
        for fault, holds in laws.items():
            if not holds.all():
                one, other = (column[row] for row in np.argwhere(~holds)[0])
                raise AssertionError(f"the similarity of {one!r} and {other!r} {fault}.")

    def wording(self) -> None:
        kind = self.values_type
        for label in self.labels:
            words = [kind.describe(label), *kind.classes(label)]
            expect(
                all(isinstance(word, str) for word in words),
                f"`describe` and `classes` must give text, and do not for {label!r}.",
            )
            expect(
                all(isinstance(figure, Figure) for figure in kind.draw(label, self.labels[0])),
                f"`draw` must give figures, such as `Outline`, and does not for {label!r}.",
            )

    def bad_cells(self) -> None:
        for text in _ODD_CELLS:
            try:
                self.values_type.parse(text)
            except PARSE_ERRORS:
                pass
            except Exception as error:
                message = f"`parse` must refuse {text} with a ValueError, not with {error!r}."
                raise AssertionError(message) from error

    def edge_cases(self) -> None:
        auto = installed().aggregator("auto", self.values_type)()
        for case, annotations in edge_cases(self.crowd):
            with may_refuse(case), blaming(auto):
                consensus = auto.aggregate(annotations, Context(warn=lambda _: None))
                verify_consensus(auto, consensus, annotations)
