"""The vote on what workers said about one region besides its shape and label."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from aggregation_hub import TIE_TOLERANCE
from aggregation_hub.provisional import Region

_Pick: TypeAlias = tuple[str, ...]
"""The classes that one worker picked in one control."""


def has_attributes(labels: Iterable[Iterable[Region]]) -> bool:
    """Whether any region of any of these labels has an attribute."""
    return any(region.choices for label in labels for region in label)


def with_attributes(region: Region, votes: Iterable[tuple[Region, float]]) -> tuple[Region, bool]:
    """The region with the attributes that win among its weighted versions, and whether any tied.

    Each control goes to the heaviest pick among those who used it.

    >>> from aggregation_hub import Span
    >>> plain, calm = Span(0, 3, "quote"), Span(0, 3, "quote", (("tone", ("calm",)),))
    >>> with_attributes(plain, [(calm, 1.0), (plain, 1.0), (plain, 1.0)]) == (calm, False)
    True
    """
    weights: defaultdict[str, defaultdict[_Pick, float]] = defaultdict(lambda: defaultdict(float))
    for version, weight in votes:
        for control, pick in version.choices:
            weights[control][pick] += weight
    leaders = {control: _leaders(weights[control]) for control in sorted(weights)}
    choices = tuple((control, min(picks)) for control, picks in leaders.items())
    return region._replace(choices=choices), any(len(picks) > 1 for picks in leaders.values())


def _leaders(weights: dict[_Pick, float]) -> list[_Pick]:
    """The heaviest pick, and any that are tied with it."""
    most = max(weights.values())
    return [pick for pick, weight in weights.items() if weight >= most - TIE_TOLERANCE]
