"""The vote on the choices that workers made about one span or box."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from aggregation_hub import TIE_TOLERANCE

RegionChoices: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]


def vote_on_choices(votes: Iterable[tuple[RegionChoices, float]]) -> tuple[RegionChoices, bool]:
    """For each control, the heaviest pick among those who used it, and whether any was tied.

    >>> vote_on_choices([((("tone", ("calm",)),), 1.0), ((), 1.0), ((), 1.0)])
    ((('tone', ('calm',)),), False)
    """
    picks: defaultdict[str, defaultdict[tuple[str, ...], float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for choices, weight in votes:
        for control, names in choices:
            picks[control][names] += weight
    winners, tied = [], False
    for control, weights in sorted(picks.items()):
        enough = max(weights.values()) - TIE_TOLERANCE
        leaders = [names for names, weight in weights.items() if weight >= enough]
        winners.append((control, min(leaders)))
        tied |= len(leaders) > 1
    return tuple(winners), tied
