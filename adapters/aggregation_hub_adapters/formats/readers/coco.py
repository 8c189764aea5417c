"""COCO's JSON, a file for each worker."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.columns import with_role
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.images import Image, layout_of_images

_PARTS = ("images", "annotations", "categories")
_UNLISTED = {"broken": "a region whose category is not listed"}


def _recognises(file: Loaded, options: FileOptions) -> bool:
    document = file.head[0] if len(file.head) == 1 else None
    return isinstance(document, dict) and all(isinstance(document.get(p), list) for p in _PARTS)


def _read(file: Loaded, options: FileOptions) -> Layout:
    return layout_of_images(
        "COCO annotations", _images(file.head[0]), file, options, item="file_name"
    )


def _images(document: Record) -> Iterator[Image]:
    categories = {category["id"]: category for category in document["categories"]}
    shapes: dict[Any, list[tuple[str, Any]]] = defaultdict(list)
    for annotation in document["annotations"]:
        # A class may have been deleted after it was used.
        category = categories.get(annotation["category_id"])
        own = _shapes(annotation, category or {"name": ""})
        shapes[annotation["image_id"]] += own if category else [(q, _UNLISTED) for q, _ in own]
    _refuse_several_workers(document)
    if unknown := shapes.keys() - {image["id"] for image in document["images"]}:
        raise InputError(f"an annotation is on the image {unknown.pop()!r}, which is not listed.")
    for image in document["images"]:
        yield Image(
            image["file_name"], image.get("width"), image.get("height"), shapes[image["id"]]
        )


def _refuse_several_workers(document: Record) -> None:
    """Raises if the file holds the work of several people, which would be read as one answer."""
    annotations = document["annotations"]
    for key in with_role(annotations[0], "worker", slice(2)) if annotations else ():
        if len({str(annotation.get(key)) for annotation in annotations}) > 1:
            raise InputError(f"the annotations differ in {quoted(key)}. Save a file for each.")
    if len({image["file_name"] for image in document["images"]}) < len(document["images"]):
        raise InputError(
            "an image is listed twice, as Label Studio does for each annotator. Save a file for "
            "each worker, or use Label Studio's JSON export, which names them."
        )


def _shapes(annotation: Record, category: Record) -> Iterator[tuple[str, Any]]:
    about = {"label": category["name"]}
    if box := annotation.get("bbox"):
        yield "boxes", about | dict(zip(("x", "y", "width", "height"), box, strict=False))
    segmentation = annotation.get("segmentation") or []
    if isinstance(segmentation, dict):
        yield "masks", about | {"rle": segmentation}
    else:
        for ring in filter(None, segmentation):
            yield "masks", about | {"points": list(zip(ring[::2], ring[1::2], strict=False))}
    points = annotation.get("keypoints") or []
    names = dict(enumerate(category.get("keypoints") or ()))
    for place, (x, y, visibility) in enumerate(
        zip(*(points[n::3] for n in range(3)), strict=False)
    ):
        if visibility:
            yield "points", {"x": x, "y": y, "label": names.get(place, category["name"])}


READER = TableReader(_recognises, _read)
