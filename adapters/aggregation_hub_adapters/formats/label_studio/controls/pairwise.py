"""Pairwise: the better of two objects."""

from collections.abc import Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
)


class Pairwise(ValueCodec):
    type = "pairwise"
    key = "selected"
    kinds = ("preference",)

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        selected = results[-1]["value"][self.key]
        return None if selected == "none" else selected

    def to_stored(self, control: Control, label: Any) -> Any:
        return "none" if label == "tie" else label
