"""RectangleLabels: boxes on an image, in percent of its width and height."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.label_studio.codec import DECIMALS, Control, Result, Target
from aggregation_hub_adapters.formats.label_studio.controls.regions import RegionCodec

_MEASURES = ("x", "y", "width", "height")


class RectangleLabels(RegionCodec):
    type = key = "rectanglelabels"
    kinds = ("boxes",)

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        is_gallery = objects and objects[0].get("valueList")
        return "RectangleLabels on several images" if is_gallery else None

    def read_shape(self, result: Result) -> dict[str, Any]:
        value = result["value"]
        size = [result.get("original_width"), result.get("original_height")]
        shape = {measure: value[measure] for measure in _MEASURES}
        return shape | {"rotation": value.get("rotation"), "image_size": size if all(size) else []}

    def write_shape(self, region: Mapping[str, Any], target: Target) -> dict[str, Any]:
        # Bulk import silently drops a whole prediction for one measure above 100.
        shape = {key: min(100.0, round(float(region[key]), DECIMALS)) for key in _MEASURES}
        return shape | {"rotation": round(float(region.get("rotation", 0)), DECIMALS) % 360}

    def write_medium(self, region: Mapping[str, Any]) -> dict[str, Any]:
        if not (size := region.get("image_size")):
            return {}
        width, height = map(round, size)
        return {"original_width": width, "original_height": height, "image_rotation": 0}

    def check_writable(self, control: Control, label: Any) -> None:
        if not all(box.get("image_size") for box in label):
            raise InputError(
                "Label Studio needs boxes in percent of the image, and those of "
                f"{quoted(control.name)} have no image_size. Choose another format."
            )
