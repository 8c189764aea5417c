"""The vote on the label and the choices that workers gave one span or box."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias, TypeVar

from aggregation_hub import TIE_TOLERANCE

RegionChoices: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
Pick = TypeVar("Pick", str, tuple[str, ...])


def vote(votes: Iterable[tuple[Pick, float]]) -> tuple[Pick, float, bool]:
    """The heaviest pick, its share of the weight, and whether it is only the first of a tie."""
    weights: defaultdict[Pick, float] = defaultdict(float)
    for pick, weight in votes:
        weights[pick] += weight
    most = max(weights.values())
    leaders = [pick for pick, weight in weights.items() if weight >= most - TIE_TOLERANCE]
    return min(leaders), most / sum(weights.values()), len(leaders) > 1


def vote_on_choices(votes: Iterable[tuple[RegionChoices, float]]) -> tuple[RegionChoices, bool]:
    """For each control, the heaviest pick among those who used it, and whether any was tied.

    >>> vote_on_choices([((("tone", ("calm",)),), 1.0), ((), 1.0), ((), 1.0)])
    ((('tone', ('calm',)),), False)
    """
    picks = defaultdict(list)
    for choices, weight in votes:
        for control, names in choices:
            picks[control].append((names, weight))
    results = {control: vote(picks[control]) for control in sorted(picks)}
    winners = tuple((control, names) for control, (names, _, _) in results.items())
    return winners, any(tied for _, _, tied in results.values())
