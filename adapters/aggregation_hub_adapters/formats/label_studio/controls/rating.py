"""Rating: a whole number of stars."""

from collections.abc import Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
)


class Rating(ValueCodec):
    type = key = "rating"
    kinds = ("rating",)
    attribute_key = "ratings"

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        return results[-1]["value"][self.key]

    def to_stored(self, control: Control, label: Any) -> int:
        """The nearest whole star, with halves rounded up."""
        return int(float(label) + 0.5)
