"""Rectangles, polygons, ellipses, key points and brushes. Measures are in percent of the image."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar
from xml.etree.ElementTree import Element

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.label_studio.codec import (
    DECIMALS,
    BadResultError,
    Control,
    Data,
    Result,
    Target,
)
from aggregation_hub_adapters.formats.label_studio.controls import brush_runs
from aggregation_hub_adapters.formats.label_studio.controls.choices import Choices
from aggregation_hub_adapters.formats.label_studio.controls.regions import (
    BareShape,
    Region,
    RegionCodec,
)

BOX_MEASURES = ("x", "y", "width", "height")
_DOT_WIDTH = 0.5
"""The editor draws no key point that lacks a width, though it only sets the size of the dot."""


class ImageCodec(RegionCodec):
    objects = ("Image",)
    form: ClassVar[str | None] = None
    """For a mask, which may have several forms, the key of the one that this control shows."""
    needs: ClassVar[tuple[str, ...]] = ("image_size",)
    """The keys that a region from another tool must have for this control to show it."""

    def read_place(self, result: Result) -> dict[str, Any]:
        """The size of a result's image and, if the task has several, its page."""
        size = [result.get("original_width"), result.get("original_height")]
        place = {"image_size": size} if all(size) else {}
        return place | ({"page": page} if (page := result.get("item_index")) else {})

    def write_region(
        self, control: Control, region: Region, target: Target
    ) -> list[dict[str, Any]]:
        # The workers' masks are all of the control's form, but a typed decision need not be.
        if self.form and self.form not in region:
            raise BadResultError(f'a mask that is not given as "{self.form}"')
        return super().write_region(control, region, target)

    def write_medium(self, control: Control, region: Region) -> dict[str, Any]:
        medium = {}
        if size := self.image_size(region):
            width, height = map(round, size)
            medium = {"original_width": width, "original_height": height, "image_rotation": 0}
        if "page" in region or "valuelist" in control.settings:
            medium["item_index"] = region.get("page", 0)
        return medium

    def image_size(self, region: Region) -> Any:
        """The width and the height of a region's image, if they are known."""
        return region.get("image_size")

    def infer(self, control: Control, result: Result, data: Data) -> Control:
        if "item_index" in result and not control.settings:
            return replace(control, settings={"valuelist": ""})
        return control

    def check_writable(self, control: Control, label: Any) -> None:
        if missing := [key for key in self.needs for region in label if not region.get(key)]:
            raise InputError(
                "Label Studio needs regions of one form, in percent of the image, and some of "
                f"{quoted(control.name)} have no {missing[0]}. Choose another format."
            )


class RectangleLabels(ImageCodec):
    type = key = "rectanglelabels"
    kinds = ("boxes",)
    shape_keys = BOX_MEASURES

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value = result["value"]
        shape = {measure: value[measure] for measure in BOX_MEASURES}
        return shape | {"rotation": value.get("rotation")} | self.read_place(result)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        # Bulk import silently drops a whole prediction for one measure above 100.
        shape = {key: min(100.0, round(float(region[key]), DECIMALS)) for key in BOX_MEASURES}
        return shape | {"rotation": _degrees(region)}


class PolygonLabels(ImageCodec):
    type = key = "polygonlabels"
    kinds = ("masks",)
    shape_keys = ("points",)
    form = "points"
    needs = (form, "image_size")

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        return {"points": result["value"]["points"]} | self.read_place(result)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        return {"points": [[_inside(x), _inside(y)] for x, y in region["points"]], "closed": True}


class EllipseLabels(ImageCodec):
    type = key = "ellipselabels"
    kinds = ("masks",)
    shape_keys = ("radiusX", "radiusY")
    form = "ellipse"
    needs = (form, "image_size")

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        value = result["value"]
        ellipse = {
            "x": value["x"],
            "y": value["y"],
            "radius_x": value["radiusX"],
            "radius_y": value["radiusY"],
            "rotation": value.get("rotation") or 0,
        }
        return {"ellipse": ellipse} | self.read_place(result)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        ellipse = region["ellipse"]
        return {
            "x": _inside(ellipse["x"]),
            "y": _inside(ellipse["y"]),
            "radiusX": round(ellipse["radius_x"], DECIMALS),
            "radiusY": round(ellipse["radius_y"], DECIMALS),
            "rotation": _degrees(ellipse),
        }


class KeyPointLabels(ImageCodec):
    type = key = "keypointlabels"
    kinds = ("points",)

    def has_shape(self, value: Mapping[str, Any]) -> bool:
        return "x" in value and "y" in value and "height" not in value and "radiusX" not in value

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        return {"x": result["value"]["x"], "y": result["value"]["y"]} | self.read_place(result)

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        return {"x": _inside(region["x"]), "y": _inside(region["y"]), "width": _DOT_WIDTH}


class BrushLabels(ImageCodec):
    type = key = "brushlabels"
    kinds = ("masks",)
    form = "rle"
    shape_keys = needs = (form,)

    def read_shape(self, control: Control, result: Result, shown: Any) -> dict[str, Any]:
        place = self.read_place(result)
        try:
            width, height = map(int, place.pop("image_size"))
            counts = brush_runs.decode(result["value"]["rle"], width, height)
        except (KeyError, TypeError, ValueError):
            raise BadResultError("a damaged brush") from None
        return {"rle": {"size": [height, width], "counts": counts}} | place

    def write_shape(self, control: Control, region: Region, shown: Any) -> dict[str, Any]:
        rle = brush_runs.encode(region["rle"]["counts"], *self.image_size(region))
        return {"format": "rle", "rle": rle}

    def image_size(self, region: Region) -> Any:
        return region["rle"]["size"][::-1]


class Rectangle(BareShape, RectangleLabels):
    type = key = "rectangle"


class Polygon(BareShape, PolygonLabels):
    type = key = "polygon"


class Ellipse(BareShape, EllipseLabels):
    type = key = "ellipse"


class KeyPoint(BareShape, KeyPointLabels):
    type = key = "keypoint"


class Brush(BareShape, BrushLabels):
    type = key = "brush"


class LabelsOnShapes(Choices):
    """Labels on an image or a video, which name the regions that another control draws."""

    type = key = "labels"
    is_bare_when_flat = False

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        return None if objects and objects[0].tag in ("Image", "Video") else tag.tag

    def declines_result(self, result: Result) -> str | None:
        return None if self.recognises(result.get("value") or {}) else self.type

    def recognises(self, value: Mapping[str, Any]) -> bool:
        return self.key in value and any(key in value for key in ("x", "points", "rle"))

    def configure(self, control: Control) -> Control:
        return replace(control, settings={**control.settings, "perregion": "true"})


def _inside(percent: float) -> float:
    """A coordinate within the image, which is where bulk import wants it."""
    return min(100.0, max(0.0, round(float(percent), DECIMALS)))


def _degrees(shape: Region) -> float:
    return round(float(shape.get("rotation", 0)), DECIMALS) % 360
