"""TextArea: free text, in one entry or several."""

from collections.abc import Mapping, Sequence
from typing import Any

from aggregation_hub import KINDS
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
    kinds = ("text", "multilabel")
    attribute_key = "texts"
    is_bare_when_flat = True
    is_free_text = True

    def recognises(self, value: Mapping[str, Any]) -> bool:
        # A span has a `text` too, but never a list.
        return isinstance(value.get(self.key), list)

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        """The entries, since only all the answers together show whether they make one text."""
        entries = (entry for result in results for entry in as_list(result["value"][self.key]))
        return [text for entry in entries if (text := str(entry).strip())]

    def read_about_region(self, control: Control, result: Result, annotation: Annotation) -> Any:
        return "\n".join(self.read(control, [result], annotation))

    def as_kind(self, label: Any, kind: str) -> Any:
        return label if KINDS[kind].many_classes else "\n".join(label)

    def to_stored(self, control: Control, label: Any) -> list[str]:
        return [str(entry) for entry in as_list(label)]
