"""Ranker: the entries of a List in order, or in order within buckets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import (
    Annotation,
    Codec,
    Control,
    Result,
    Target,
)
from aggregation_hub_adapters.formats.label_studio.task_data import unflattened


class Ranker(Codec):
    type = key = "ranker"
    kinds = ("ranking",)

    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        columns = results[-1]["value"][self.key]
        buckets = {bucket: list(map(str, ids)) for bucket, ids in columns.items()}
        # Without buckets, the only column has the control's name.
        return buckets[control.name] if buckets.keys() == {control.name} else buckets

    def write(self, control: Control, label: Any, target: Target) -> Iterator[dict[str, Any]]:
        buckets = label if isinstance(label, Mapping) else {control.name: label}
        if isinstance(entries := unflattened(target.shown), list):
            # An id that has left the list since it was ranked would blank the whole editor.
            listed = {str(entry.get("id")) for entry in entries if isinstance(entry, Mapping)}
            buckets = {name: [id for id in ids if id in listed] for name, ids in buckets.items()}
        if any(buckets.values()):
            yield control.result({self.key: dict(buckets)})
