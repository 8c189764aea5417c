"""What the workers were looking at: an item's own text and pictures, its link and its comments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser
from typing import Any, NamedTuple

import pandas as pd

from aggregation_hub import Dataset

_MAX_FIELDS = 4
_MAX_LINK = 500
_PICTURE = re.compile(
    r"data:image/.*|[^\n]{1,500}\.(jpe?g|png|webp|gif|bmp|tiff?)([?#]\S*)?", re.IGNORECASE
)


class Field(NamedTuple):
    """One cell of an item's data. `medium` is as in `Display.media`."""

    name: str
    content: str
    medium: str

    @property
    def is_link(self) -> bool:
        return _is_link(self.content) and not re.search(r"\s", self.content)


@dataclass(frozen=True)
class Subjects:
    """Looks up single items in a dataset's tables."""

    dataset: Dataset

    def fields(self, item: str, question: str) -> list[Field]:
        """The cells that workers saw, with the one that the question is about first.

        Where the source does not say, they are the pictures and the longest texts.
        """
        cells = self._cells(item)
        display = self.dataset.displays.get(question)
        media = display.media if display else {}
        fields = [_field(name, cells[name], media[name]) for name in media if name in cells]
        if fields:
            return fields[:_MAX_FIELDS]
        fields = [
            Field(name, cell, "image" if _PICTURE.fullmatch(cell) else "text")
            for name, cell in cells.items()
        ]
        return sorted(fields, key=_prominence)[:_MAX_FIELDS]

    def link(self, item: str) -> str | None:
        """The item's address on the web."""
        url = self._urls.get(item, "")
        return url if _is_link(url) else None

    def comments(self, item: str) -> list[tuple[str, str]]:
        """Who said what about the item."""
        return self._comments.get(item, [])

    def _cells(self, item: str) -> dict[str, str]:
        if not self._columns or item not in self.dataset.items.index:
            return {}
        row = self.dataset.items.index.get_loc(item)
        cells = {name: column[row] for name, column in self._columns.items()}
        return {
            name: str(cell)
            for name, cell in cells.items()
            if pd.isna(cell) is not True and str(cell)
        }

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return {str(name): column.array for name, column in self.dataset.items.items()}

    @cached_property
    def _urls(self) -> Mapping[Any, str]:
        """An item that was joined from several projects links to the first."""
        origins = self.dataset.origins
        return origins["url"].dropna().iloc[::-1].to_dict() if "url" in origins else {}

    @cached_property
    def _comments(self) -> dict[str, list[tuple[str, str]]]:
        comments: dict[str, list[tuple[str, str]]] = {}
        rows = self.dataset.comments[["item", "worker", "text"]].itertuples(index=False, name=None)
        for item, worker, text in sorted(rows):
            comments.setdefault(item, []).append((worker, text))
        return comments


def _is_link(text: str) -> bool:
    """Any other scheme, such as javascript:, is not a link."""
    return len(text) <= _MAX_LINK and text.lower().startswith(("http://", "https://"))


def _prominence(field: Field) -> tuple[bool, bool, int]:
    """Pictures come in their own order, so that a pair's do not change sides."""
    if field.medium == "image":
        return False, False, 0
    return True, field.name != "text", -len(field.content)


def _field(name: str, content: str, medium: str) -> Field:
    if medium != "html":
        return Field(name, content, medium)
    parser = _TextNodes()
    parser.feed(content)
    parser.close()
    return Field(name, "".join(parser.texts), "text")


class _TextNodes(HTMLParser):
    """Collects the text of some HTML, which is what the offsets of spans count."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.texts.append(data)
