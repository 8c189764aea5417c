"""Labels on a text: spans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.codec import Control, Result, Target
from aggregation_hub_adapters.formats.label_studio.controls.regions import RegionCodec

_KEYS_OF_OTHER_MEDIA = frozenset(("startOffset", "channel", "instant"))
"""These mark a region in hypertext or paragraphs, in audio, and in a time series."""


class Labels(RegionCodec):
    type = key = "labels"
    kinds = ("spans",)

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        return f"Labels on {objects[0].tag}" if objects and objects[0].tag != "Text" else None

    def configure(self, control: Control, tag: Element, objects: Sequence[Element]) -> Control:
        # The data field of a text that is loaded from a link holds no text to cut spans from.
        inline = [each.get("value") for each in objects if each.get("valueType") != "url"]
        return replace(control, fields=tuple(f for f in control.fields if f"${f}" in inline))

    def declines_result(self, result: Result) -> str | None:
        value = result.get("value") or {}
        has_offsets = all(isinstance(value.get(end), int) for end in ("start", "end"))
        is_on_text = (has_offsets or "text" in value) and _KEYS_OF_OTHER_MEDIA.isdisjoint(value)
        return None if is_on_text else "labels on something other than text"

    def read_shape(self, result: Result) -> dict[str, Any]:
        return {"start": result["value"]["start"], "end": result["value"]["end"]}

    def write_shape(self, region: Mapping[str, Any], target: Target) -> dict[str, Any]:
        shape = {"start": region["start"], "end": region["end"]}
        if isinstance(target.shown, str):
            shape["text"] = target.shown[region["start"] : region["end"]]
        return shape
