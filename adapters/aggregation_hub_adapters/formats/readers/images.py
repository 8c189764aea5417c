"""What the readers of shapes on images share."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from aggregation_hub_adapters.formats.layout import Layout, unpacking
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers.answer_rows import PICKS, Answer, layout_of

TAGS = "tags"
"""The question about the whole image. The others are named after their kinds."""
_DECIMALS = 6
"""Rounding to this many hides the noise of arithmetic on coordinates."""


class Image(NamedTuple):
    """An image, and what is marked on it."""

    name: str
    width: Any
    height: Any
    shapes: list[tuple[str, Any]]
    """Each shape's question, and the shape in its JSON form."""


def layout_of_images(
    name: str, images: Iterable[Image], file: Loaded, options: FileOptions, *, item: str
) -> Layout:
    """The layout of a file in which an image without a sort of shape is a vote for none."""
    with unpacking(name):
        images = list(images)
    questions = sorted({question for image in images for question, _ in image.shapes})

    def answers() -> Iterator[Answer]:
        for image in images:
            fields = {item: image.name, "width": image.width, "height": image.height}
            for question in questions:
                label = [shape for asked, shape in image.shapes if asked == question]
                kind = PICKS if question == TAGS else question
                yield Answer(fields | {"file": file.owner}, question, label, kind)

    layout = layout_of(name, answers(), options, item=item, worker="file")
    return replace(layout, lists_unseen=True, roles={"worker": "the file's name"})


def box(left: float, top: float, width: float, height: float, rotation: float) -> dict[str, float]:
    """The JSON form of a box turned clockwise about its centre. The hub turns about a corner."""
    cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
    x = left + (width - width * cos + height * sin) / 2
    y = top + (height - width * sin - height * cos) / 2
    measures = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}
    return {name: round(measure, _DECIMALS) for name, measure in measures.items()}
