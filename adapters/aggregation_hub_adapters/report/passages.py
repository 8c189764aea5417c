"""An item's text, cut into pieces at the ends of its highlights."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aggregation_hub.provisional import Highlight

_CONTEXT = 100
"""Of a long text, this many characters are kept on each side of a disputed highlight."""


class Piece(NamedTuple):
    """A stretch of text, with the innermost highlight on it and those that end with it."""

    text: str
    highlight: Highlight | None = None
    ending: Sequence[Highlight] = ()


def windows(length: int, disputed: Sequence[Highlight], limit: int) -> list[range]:
    """The parts of a text to show: all of a short one, or else those around what is disputed.

    >>> windows(9000, [Highlight(5000, 5010, "PER"), Highlight(5100, 5110, "LOC")], limit=1000)
    [range(4900, 5210)]
    """
    if length <= limit or not disputed:
        return [range(min(length, limit))]
    parts: list[range] = []
    for highlight in sorted(disputed):
        start, stop = max(highlight.start - _CONTEXT, 0), min(highlight.end + _CONTEXT, length)
        if parts and start <= parts[-1].stop:
            joined = parts.pop()
            start, stop = joined.start, max(joined.stop, stop)
        if (room := limit - sum(map(len, parts))) > 0:
            parts.append(range(start, min(stop, start + room)))
    return parts


def pieces(text: str, highlights: Sequence[Highlight], parts: Sequence[range]) -> Iterator[Piece]:
    """The `parts` of the text, with an ellipsis wherever some is left out."""
    for part in parts:
        if part.start:
            yield Piece(" … ")
        inside = [each for each in highlights if each.start < part.stop and each.end > part.start]
        ends = {end for each in inside for end in (each.start, each.end) if end in part}
        waiting = deque(sorted(inside, key=lambda each: each.start))
        covering: list[Highlight] = []
        for start, stop in pairwise(sorted({part.start, *ends, part.stop})):
            while waiting and waiting[0].start <= start:
                covering.append(waiting.popleft())
            covering = [each for each in covering if stop <= each.end]
            covering.sort(key=lambda each: each.end - each.start)
            ending = [each for each in covering if min(each.end, part.stop) == stop]
            yield Piece(text[start:stop], covering[0] if covering else None, ending)
    if parts[-1].stop < len(text):
        yield Piece(" …")
