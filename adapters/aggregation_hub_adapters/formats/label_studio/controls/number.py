"""Number: one number."""

from collections.abc import Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
)


class Number(ValueCodec):
    type = key = "number"
    kinds = ("number",)
    attribute_key = "numbers"

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        return results[-1]["value"][self.key]

    def to_stored(self, control: Control, label: Any) -> float:
        """Twelve significant digits, which leave out the rounding noise of an average."""
        return float(f"{float(label):.12g}")
