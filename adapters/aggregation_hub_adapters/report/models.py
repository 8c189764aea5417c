"""What the report says of one question's models."""

from dataclasses import dataclass
from functools import cached_property

from aggregation_hub_adapters.report.excerpts import Excerpts, Row, rows_of

_MOST_ROWS = 8
_MOST_BIASES = 3
_LEAST_BIAS = 0.02
"""A smaller difference in a label's share is not worth a sentence, however sure it is."""


@dataclass(frozen=True)
class Models:
    """The top of the three tables on models. Each list is empty if the question has none."""

    excerpts: Excerpts
    question: str

    @cached_property
    def best(self) -> list[Row]:
        """The models that agree most with the people, and then those that nobody has checked."""
        return sorted(self._rows("models"), key=lambda row: -(row["agreement"] or 0))[:_MOST_ROWS]

    def biases(self, model: str) -> list[Row]:
        """The labels that a model clearly gives more or less often than people, worst first."""
        clear = [
            row
            for row in self._biases
            if row["model"] == model
            and not row["low"] <= 0 <= row["high"]
            and abs(row["bias"]) >= _LEAST_BIAS
        ]
        return sorted(clear, key=lambda row: -abs(row["bias"]))[:_MOST_BIASES]

    @cached_property
    def shares(self) -> list[Row]:
        """The commonest labels, if their shares can be estimated."""
        known = [row for row in self._rows("label_shares") if row["share"] is not None]
        return sorted(known, key=lambda row: -row["share"])[:_MOST_ROWS]

    @cached_property
    def _biases(self) -> list[Row]:
        return self._rows("model_bias")

    def _rows(self, title: str) -> list[Row]:
        is_there = title in self.excerpts.result.tables
        return rows_of(self.excerpts.of(title, self.question)) if is_there else []
