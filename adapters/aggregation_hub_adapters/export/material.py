"""What a question's labels are about: each item's text, its picture, and the picture's size."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from aggregation_hub import Annotations, Dataset, InputError, quoted
from aggregation_hub.provisional import parts_of
from aggregation_hub_adapters.formats.subjects import Subjects

Size: TypeAlias = tuple[float, float]
"""A picture's width and height in pixels."""
Region: TypeAlias = Mapping[str, Any]
"""One region in its JSON form."""


@dataclass
class Drawn:
    """What all the regions on one item tell of it."""

    size: Size | None = None
    has_pages: bool = False
    end: float = 0
    """Where the last span ends."""

    def add(self, region: Region) -> None:
        if "image_size" in region:
            self.size = tuple(region["image_size"])
        elif "rle" in region:
            self.size = tuple(reversed(region["rle"]["size"]))
        self.has_pages |= bool(region.get("page"))
        self.end = max(self.end, region.get("end", 0))


@dataclass(frozen=True)
class Material:
    """All of this is known once the answers are read, so what is missing is found early."""

    dataset: Dataset
    annotations: Annotations[Any]
    field: str | None = None
    """The field that holds the text, the picture or the prompt, if the user named one."""

    def __post_init__(self) -> None:
        if self.field is not None and self.field not in self.dataset.items:
            fields = ", ".join(quoted(str(name)) for name in self.dataset.items) or "none"
            raise InputError(f"the items have no field {quoted(self.field)}. They have {fields}.")

    def fields(self, item: str) -> dict[str, Any]:
        """An item's own data, with None for what it lacks."""
        return self._fields.get(item) or dict.fromkeys(map(str, self.dataset.items))

    def text(self, item: str) -> str | None:
        return self._shown(item, "text")

    def picture(self, item: str) -> str | None:
        """The path or address of an item's picture."""
        return self._shown(item, "image")

    def size(self, item: str) -> Size | None:
        """The size of an item's picture, from any answer on it, or else from its own data."""
        if item in self.drawn and (size := self.drawn[item].size):
            return size
        with suppress(KeyError, TypeError, ValueError):
            width, height = (float(self.fields(item)[side]) for side in ("width", "height"))
            if 1 <= width < math.inf and 1 <= height < math.inf:
                return width, height
        return None

    @cached_property
    def drawn(self) -> dict[str, Drawn]:
        """What the workers' regions tell of each item that has any."""
        parts = parts_of(self.annotations).collect(_drawn_by_item)
        return {item: drawn for part in parts for item, drawn in part.items()}

    def _shown(self, item: str, medium: str) -> str | None:
        if self.field is not None:
            content = self.fields(item)[self.field]
            return None if content is None else str(content)
        fields = self._subjects.fields(item, self.annotations.question)
        return next((each.content for each in fields if each.medium == medium), None)

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects(self.dataset)

    @cached_property
    def _fields(self) -> dict[Any, dict[str, Any]]:
        return {
            item: {str(name): None if pd.isna(cell) is True else cell for name, cell in row.items()}
            for item, row in self.dataset.items.to_dict("index").items()
        }


def _drawn_by_item(part: Annotations[Any]) -> dict[str, Drawn]:
    drawn: dict[str, Drawn] = defaultdict(Drawn)
    for item, label in zip(part.item_ids[part.items], part.values, strict=True):
        for region in part.values.to_json(label):
            drawn[item].add(region)
    return drawn
