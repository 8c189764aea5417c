"""Finds which parts of two shapes lie side by side, for many pairs of shapes at once.

A part may be a side of a polygon, which has an interval of x, or a leg of a track, which has one of
frames.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aggregation_hub import IntArray
from aggregation_hub.provisional import batches, expand

_AT_ONCE = 1 << 15
"""Arrays of about this many parts stay in the cache."""


class Meetings(NamedTuple):
    """Two parts whose intervals overlap, of which one is from either shape of a pair."""

    pair: IntArray
    part: IntArray
    other_part: IntArray
    """It starts no earlier than `part`."""


class Intervals:
    """The interval of each part of each shape, from `start` up to, but without, `stop`.

    The parts are given shape by shape. None is empty.
    """

    def __init__(
        self, shapes: IntArray, starts: NDArray[Any], stops: NDArray[Any], shape_count: int
    ) -> None:
        # Ranks keep the order of the ends, and let the shapes lie end to end without rounding.
        ends, ranks = np.unique([starts, stops], return_inverse=True)
        self._stride = len(ends)
        start_ranks, stop_ranks = ranks.reshape(2, -1)
        keys = shapes * self._stride + start_ranks
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        self._starts, self._stops = start_ranks[self._order], stop_ranks[self._order]
        self._offsets = np.searchsorted(shapes, np.arange(shape_count + 1))

    def meetings(self, ones: IntArray, others: IntArray) -> Iterator[Meetings]:
        """In batches, each part of each of `ones` with each part of its other that it overlaps.

        >>> parts = Intervals(np.array([0, 0, 1]), np.array([0, 5, 4]), np.array([4, 9, 6]), 2)
        >>> list(parts.meetings(np.array([0]), np.array([1])))
        [Meetings(pair=array([0]), part=array([2]), other_part=array([1]))]
        """
        yield from self._starting_within(ones, others, or_together=True)
        yield from self._starting_within(others, ones, or_together=False)

    def _starting_within(
        self, ones: IntArray, others: IntArray, or_together: bool
    ) -> Iterator[Meetings]:
        """Each part of one, with those of the other that start in it: later, or perhaps with it."""
        for pairs in batches(np.diff(self._offsets)[ones], _AT_ONCE):
            pair, part = expand(self._offsets, ones[pairs])
            base = others[pairs][pair] * self._stride
            first = np.searchsorted(self._keys, base + self._starts[part] + (not or_together))
            stop = np.searchsorted(self._keys, base + self._stops[part])
            for parts in batches(stop - first, _AT_ONCE):
                counts = (stop - first)[parts]
                if counts.any():
                    yield Meetings(
                        np.repeat(pair[parts] + pairs.start, counts),
                        np.repeat(self._order[part[parts]], counts),
                        self._order[ranges(first[parts], stop[parts])],
                    )


def ranges(starts: IntArray, stops: IntArray) -> IntArray:
    """The numbers of all these ranges, end to end."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(stops - np.cumsum(sizes), sizes)
