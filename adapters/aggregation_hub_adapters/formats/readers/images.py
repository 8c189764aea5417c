"""What CVAT's XML and COCO share: one worker's shapes on each image, a question for each kind."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from aggregation_hub_adapters.formats.layout import Layout, unpacking
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers.answer_rows import PICKS, Answer, layout_of

TAGS = "tags"
"""The question about the whole image. The others are named after their kinds."""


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
