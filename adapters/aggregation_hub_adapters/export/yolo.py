"""The format `yolo`, as Ultralytics reads it: a text file per picture, and `data.yaml`."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import yaml

from aggregation_hub_adapters.export.examples import Example, Examples
from aggregation_hub_adapters.export.format import File, Format, json_lines
from aggregation_hub_adapters.export.geometry import hull, outlines, require_one_sized_picture
from aggregation_hub_adapters.export.names import file_stems

_FOLDERS = {"": "train", "train": "train", "validation": "val", "test": "test"}
_PICTURE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


def _files(examples: Examples) -> Iterator[File]:
    root = f"{examples.stem}.yolo"
    placed = [(_FOLDERS[split], each) for split, part in examples.splits.items() for each in part]
    sources = [examples.material.picture(each.item) or each.item for _, each in placed]
    names = [_stem_and_suffix(source) for source in sources]
    pictures = []
    for (folder, example), source, stem, (_, suffix) in zip(
        placed, sources, file_stems(stem for stem, _ in names), names, strict=True
    ):
        yield File(f"{root}/labels/{folder}/{stem}.txt", "".join(_lines(example, examples)))
        path = f"images/{folder}/{stem}{suffix}"
        pictures.append({"item": example.item, "source": source, "path": path})
    yield File(f"{root}/images.ndjson", json_lines(pictures))

    folders = {_FOLDERS[split]: f"images/{_FOLDERS[split]}" for split in examples.splits}
    # Ultralytics insists on a folder to validate on.
    settings = {"train": "images/train", "val": "images/train", **folders}
    content = {**settings, "nc": len(examples.classes), "names": dict(enumerate(examples.classes))}
    yield File(f"{root}/data.yaml", yaml.safe_dump(content, allow_unicode=True, sort_keys=False))


def _stem_and_suffix(source: str) -> tuple[str, str]:
    """The name of a picture's file, whether the source is a path or an address."""
    # Label Studio serves local files as /data/local-files/?d=folder/name.jpg.
    place = source.rpartition("?d=")[2].partition("?")[0]
    path = PurePosixPath(unquote(place).replace("\\", "/"))
    is_picture = path.suffix.lower() in _PICTURE_SUFFIXES
    return (path.stem, path.suffix) if is_picture else (path.name, "")


def _lines(example: Example, examples: Examples) -> Iterator[str]:
    """For a box its centre and size, and for a mask its corners, all as shares of the picture."""
    size = np.array(examples.material.size(example.item))
    for region in example.label:
        if examples.question.annotations.kind == "boxes":
            near, far = (hull(region) / size).clip(0, 1)
            rows = [np.concatenate([(near + far) / 2, far - near])]
        else:
            rows = [(corners / size).clip(0, 1).ravel() for corners in outlines(region)]
        for row in rows:
            numbers = " ".join(f"{number:.6f}" for number in row)
            yield f"{examples.classes.index(region['label'])} {numbers}\n"


YOLO = Format(("boxes", "masks"), _files, partial(require_one_sized_picture, format_name="yolo"))
