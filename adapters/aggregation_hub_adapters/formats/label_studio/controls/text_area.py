"""TextArea: free text, in one entry or several."""

from collections.abc import Mapping, Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Control,
    Result,
    ValueCodec,
    as_list,
)


class TextArea(ValueCodec):
    type = "textarea"
    key = "text"
    kinds = ("text",)
    is_bare_when_flat = True

    def recognises(self, value: Mapping[str, Any]) -> bool:
        # A span has a `text` too, but never a list.
        return isinstance(value.get(self.key), list)

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        entries = (entry for result in results for entry in as_list(result["value"][self.key]))
        return "\n".join(map(str, entries))

    def to_stored(self, control: Control, label: Any) -> list[str]:
        return [str(label)]
