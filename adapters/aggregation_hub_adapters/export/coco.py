"""The format `coco`: boxes, masks and key points, in pixels."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from aggregation_hub import FloatArray, counted, quoted
from aggregation_hub_adapters.export.examples import Example, Examples
from aggregation_hub_adapters.export.format import File, Format
from aggregation_hub_adapters.export.geometry import (
    hull,
    in_pixels,
    outlines,
    require_one_sized_picture,
)
from aggregation_hub_adapters.export.material import Material, Region
from aggregation_hub_adapters.files.writing import to_json

_VISIBLE = 2
"""COCO's flag for a key point that is labelled and can be seen."""
_DECIMALS = 3


def _files(examples: Examples) -> Iterator[File]:
    material = examples.material
    if unsized := [each.item for each in examples if material.size(each.item) is None]:
        examples.warn(
            f"In coco, the width and height are 0 for {counted(len(unsized), 'picture')} on which "
            f"nobody drew, such as that of item {quoted(unsized[0])}. To fill them in, give a "
            "table of item,width,height with --items."
        )
    categories, annotate = _scheme(examples)
    for split, part in examples.splits.items():
        images, annotations = [], []
        for image_id, example in enumerate(part, 1):
            images.append({"id": image_id, **_image(example, material)})
            annotations += [{"image_id": image_id, **each} for each in annotate(example.label)]
        document = {
            "info": {"description": f"The consensus on {examples.question.name}"},
            "images": images,
            "annotations": [
                {"id": number, "iscrowd": 0, **each} for number, each in enumerate(annotations, 1)
            ],
            "categories": [{"id": number, **each} for number, each in enumerate(categories, 1)],
        }
        yield File(examples.file_name(split, "coco.json"), to_json(document))


def _scheme(examples: Examples) -> tuple[list[dict[str, Any]], Any]:
    """The categories, and the function that turns one item's label into its annotations."""
    classes = examples.classes
    if examples.question.annotations.kind != "points":
        return [{"name": name} for name in classes], partial(_shapes, classes)
    names_repeat = any(len({p["label"] for p in each.label}) < len(each.label) for each in examples)
    if names_repeat:
        categories = [{"name": name, "keypoints": [name], "skeleton": []} for name in classes]
        return categories, partial(_lone_points, classes)
    category = {"name": examples.question.name, "keypoints": classes, "skeleton": []}
    return [category], partial(_landmarks, classes)


def _image(example: Example, material: Material) -> dict[str, Any]:
    width, height = material.size(example.item) or (0, 0)
    return {
        "file_name": material.picture(example.item) or example.item,
        "width": round(width),
        "height": round(height),
        "item": example.item,
        "confidence": example.confidence,
    }


def _shapes(classes: list[str], regions: Sequence[Region]) -> Iterator[dict[str, Any]]:
    import shapely

    for region in regions:
        if "rle" in region:
            segmentation, area = region["rle"], sum(region["rle"]["counts"][1::2])
        else:
            [corners] = outlines(region)
            segmentation = [corners.round(_DECIMALS).ravel()]
            area = shapely.make_valid(shapely.Polygon(corners)).area
        yield {
            "category_id": classes.index(region["label"]) + 1,
            "bbox": _bbox(hull(region)),
            "area": round(area, _DECIMALS),
            "segmentation": segmentation,
        }


def _lone_points(classes: list[str], points: Sequence[Region]) -> Iterator[dict[str, Any]]:
    """Where a label marks many things, each point is an object of its own."""
    for point in points:
        yield _object(classes.index(point["label"]) + 1, [point["label"]], [point])


def _landmarks(classes: list[str], points: Sequence[Region]) -> Iterator[dict[str, Any]]:
    """Where no label is used twice on a picture, its points are the parts of one object."""
    if points:
        yield _object(1, classes, points)


def _object(category: int, names: list[str], points: Sequence[Region]) -> dict[str, Any]:
    places = {point["label"]: in_pixels([point["x"], point["y"]], point) for point in points}
    keypoints = [
        [*places[name].round(_DECIMALS), _VISIBLE] if name in places else [0, 0, 0]
        for name in names
    ]
    marked = np.array(list(places.values()))
    bbox = _bbox(np.array([marked.min(axis=0), marked.max(axis=0)]))
    return {
        "category_id": category,
        "keypoints": [number for keypoint in keypoints for number in keypoint],
        "num_keypoints": len(places),
        "bbox": bbox,
        "area": bbox[2] * bbox[3],
    }


def _bbox(corners: FloatArray) -> FloatArray:
    """The x, y, width and height of a box that is given by two opposite corners."""
    near, far = corners
    return np.concatenate([near, far - near]).round(_DECIMALS)


COCO = Format(
    ("boxes", "masks", "points"), _files, partial(require_one_sized_picture, format_name="coco")
)
