"""CVAT's own XML for images, version 1.1, a file for each worker."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from aggregation_hub import InputError
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded, limits
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.images import TAGS, Image, box, layout_of_images

_QUESTIONS = {
    "box": "boxes",
    "polygon": "masks",
    "ellipse": "masks",
    "mask": "masks",
    "points": "points",
    "skeleton": "points",
    "tag": TAGS,
}


def _recognises(file: Loaded, options: FileOptions) -> bool:
    return isinstance(file.content, Element) and file.content.tag == "annotations"


def _read(file: Loaded, options: FileOptions) -> Layout:
    root = file.content
    assert isinstance(root, Element)
    if root.find("track") is not None:
        raise InputError('this export has tracks. Export it as "CVAT for images" instead.')
    images = map(_image, root.iterfind("image"))
    layout = layout_of_images("a CVAT export", images, file, options, item="name")
    unread = Counter(each.tag for each in root.iterfind("image/*") if each.tag not in _QUESTIONS)
    return replace(layout, dropped={f"drawn as a {tag}": n for tag, n in unread.items()})


def _image(image: Element) -> Image:
    width, height = int(image.attrib["width"]), int(image.attrib["height"])
    shapes = [
        (_QUESTIONS[shape.tag], region)
        for shape in image
        if shape.tag in _QUESTIONS and shape.get("outside") != "1"
        for region in _regions(shape, width, height)
    ]
    return Image(image.attrib["name"], width, height, shapes)


def _regions(shape: Element, width: int, height: int) -> list[Any]:
    """The regions that an element stands for, or the class of a tag."""
    if shape.tag == "tag":
        return [shape.attrib["label"]]
    picked = {each.attrib["name"]: [each.text] for each in shape.iterfind("attribute") if each.text}
    about = {"label": shape.get("label")} | ({"choices": picked} if picked else {})
    try:
        return [about | outline for outline in _outlines(shape, width, height)]
    except (KeyError, ValueError, OverflowError):
        return [{"broken": f"a damaged {shape.tag}"}]


def _outlines(shape: Element, width: int, height: int) -> Iterator[Record]:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    rotation = float(shape.get("rotation", 0))
    match shape.tag:
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            yield box(left, top, right - left, bottom - top, rotation)
        case "polygon":
            yield {"points": _points(shape)}
        case "ellipse":
            keys = ("x", "y", "radius_x", "radius_y")
            ellipse = dict(zip(keys, numbers("cx", "cy", "rx", "ry"), strict=True))
            yield {"ellipse": ellipse | {"rotation": rotation}}
        case "mask":
            yield {"rle": {"size": [height, width], "counts": _runs(shape, width, height)}}
        case "points":
            yield from ({"x": x, "y": y} for x, y in _points(shape))
        case "skeleton":
            joints = (each for each in shape.iterfind("points") if each.get("outside") != "1")
            for joint in joints:
                yield from (
                    {"x": x, "y": y, "label": joint.get("label")} for x, y in _points(joint)
                )


def _points(shape: Element) -> list[tuple[float, float]]:
    pairs = (pair.split(",") for pair in shape.attrib["points"].split(";"))
    return [(float(x), float(y)) for x, y in pairs]


def _runs(mask: Element, width: int, height: int) -> list[int]:
    """COCO's runs, down the image's columns, from CVAT's, along the rows of the mask's own box."""
    limits.check_pixels(width, height)
    left, top, across, down = (int(mask.attrib[key]) for key in ("left", "top", "width", "height"))
    counts = [int(count) for count in mask.attrib["rle"].split(",")]
    is_inside = 0 <= left <= left + across <= width and 0 <= top <= top + down <= height
    if not is_inside or min(counts) < 0 or sum(counts) != across * down:
        raise ValueError("not a mask")
    pixels = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(down, across)
    # With a margin above and below, every run starts and ends within its column.
    padded = np.pad(pixels.T, ((0, 0), (1, 1)))
    columns, rows = np.nonzero(padded[:, 1:] != padded[:, :-1])
    edges, meetings = np.unique((left + columns) * height + top + rows, return_counts=True)
    runs: list[int] = np.diff([0, *edges[meetings == 1], width * height]).tolist()
    return runs if runs[-1] else runs[:-1]


READER = TableReader(_recognises, _read)
