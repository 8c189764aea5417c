"""The figures in which a kind draws a label. They are plain data, and never markup.

`Values.draw` returns them, and the report and the review page turn them into pictures. A figure's
`label` is its class, which gives it its colour. Its `note` is shown beside the class.
"""

from typing import Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
"""x and y, from the top left corner."""


class Highlight(NamedTuple):
    """The characters of the item's text from `start` up to, but without, `end`."""

    start: int
    end: int
    label: str
    note: str = ""


class Outline(NamedTuple):
    """An area of the item's picture, inside closed rings. A ring within a ring is a hole."""

    rings: tuple[tuple[Point, ...], ...]
    label: str
    note: str = ""
    frame: tuple[float, ...] = ()
    """The picture's width and height in the units of the points. Without it, they are pixels."""


class Dot(NamedTuple):
    """A place on the item's picture."""

    x: float
    y: float
    label: str
    note: str = ""
    frame: tuple[float, ...] = ()
    """As in `Outline`."""


class Period(NamedTuple):
    """A stretch of the item's timeline, in any unit that all of its answers share."""

    start: float
    end: float
    label: str
    note: str = ""


class Words(NamedTuple):
    """A piece of running text. The pieces of one label follow each other with spaces between."""

    text: str
    change: Literal["same", "added", "missing"] = "same"
    """Whether both this label and the reference have the words, or only the one, or the other."""


class Entry(NamedTuple):
    """The next line of a numbered list."""

    text: str
    differs: bool = False
    """Whether the reference has something else in this place."""


Figure: TypeAlias = Highlight | Outline | Dot | Period | Words | Entry
