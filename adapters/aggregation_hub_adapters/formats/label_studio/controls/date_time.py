"""DateTime: a date or a time, which is right or wrong as a whole."""

from collections.abc import Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
    as_list,
)


class DateTime(ValueCodec):
    """The text stays in the control's own format, which is the only one that the editor loads."""

    type = key = "datetime"
    kinds = ("choice",)
    attribute_key = "choices"

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        return as_list(results[-1]["value"][self.key])

    def to_stored(self, control: Control, label: Any) -> str:
        return str(as_list(label)[0])
