"""The vote on what workers said about one region besides its shape and label."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aggregation_hub import TIE_TOLERANCE, FloatArray
from aggregation_hub.provisional import RELATIONS, Attribute, Region, middle_two
from aggregation_hub_plugins.text.medoid import medoids
from aggregation_hub_plugins.text.voting import revise, write_out
from aggregation_hub_plugins.text.words import split

_CHOICES = "choices"


class Version(NamedTuple):
    """One worker's region for a thing."""

    region: Region
    answer: int
    weight: float


class Outcome(NamedTuple):
    region: Region
    tied: bool
    """Whether a tie decided any attribute."""
    support: int
    """How many versions there are, less the most that dissent from any one attribute."""


class _Winner(NamedTuple):
    value: Any
    tied: bool = False
    dissent: int = 0
    """How many answers lost. Numbers and ratings differ by degree, and count as none."""


_Vote: TypeAlias = Callable[[Sequence[Any], FloatArray], _Winner]


def has_attributes(labels: Iterable[Iterable[Region]]) -> bool:
    """Whether any region of any of these labels has an attribute."""
    return any(region.choices or region.attributes for label in labels for region in label)


def with_attributes(region: Region, versions: Sequence[Version]) -> Outcome:
    """The region with the attributes that win among its versions, and without relations.

    Each control has its own vote, among those who used it and gave the region its label.

    >>> from aggregation_hub import Span
    >>> plain, calm = Span(0, 3, "quote"), Span(0, 3, "quote", (("tone", ("calm",)),))
    >>> with_attributes(plain, [Version(calm, 0, 1.0), Version(plain, 1, 1.0)]).region == calm
    True
    """
    votes: defaultdict[tuple[str, str], list[tuple[Any, float]]] = defaultdict(list)
    for version, _, weight in versions:
        if version.label == region.label:
            choices = [Attribute(_CHOICES, *pair) for pair in version.choices]
            for key, name, value in (*choices, *version.attributes):
                if key != RELATIONS:
                    votes[key, name].append((value, weight))
    winners = {}
    for key, name in sorted(votes):
        values, weights = zip(*sorted(votes[key, name]), strict=True)
        winners[key, name] = _VOTES.get(key, _heaviest)(values, np.array(weights))
    decided = [Attribute(*control, winner.value) for control, winner in winners.items()]
    return Outcome(
        region._replace(
            choices=tuple((name, value) for key, name, value in decided if key == _CHOICES),
            attributes=tuple(each for each in decided if each.key != _CHOICES),
        ),
        tied=any(winner.tied for winner in winners.values()),
        support=len(versions) - max((winner.dissent for winner in winners.values()), default=0),
    )


def _heaviest(values: Sequence[Any], weights: FloatArray) -> _Winner:
    totals: defaultdict[Any, float] = defaultdict(float)
    for value, weight in zip(values, weights, strict=True):
        totals[value] += weight
    most = max(totals.values())
    leaders = [value for value, total in totals.items() if total >= most - TIE_TOLERANCE]
    return _Winner(min(leaders), len(leaders) > 1, len(values) - values.count(min(leaders)))


def _middle_two(numbers: Sequence[float], weights: FloatArray) -> tuple[float, float]:
    """The weighted median twice, or the numbers on each side of it. `numbers` is sorted."""
    places = middle_two(np.zeros(len(numbers), np.int64), np.arange(float(len(numbers))), weights)
    lower, upper = (numbers[int(place[0])] for place in places)
    return lower, upper


def _median(numbers: Sequence[float], weights: FloatArray) -> _Winner:
    lower, upper = _middle_two(numbers, weights)
    return _Winner(lower if lower == upper else (lower + upper) / 2)


def _lower_median(ratings: Sequence[float], weights: FloatArray) -> _Winner:
    lower, upper = _middle_two(ratings, weights)
    return _Winner(lower, tied=lower != upper)


def _word_by_word(texts: Sequence[str], weights: FloatArray) -> _Winner:
    answers = list(map(split, texts))
    draft = answers[medoids(answers, weights)[0]].keys
    revision = revise(draft, answers, weights.tolist(), silence=1.0)
    # In a long transcript nearly everyone differs somewhere, so only the words' share counts.
    dissent = round((1 - revision.support) * len(texts))
    return _Winner(write_out(revision.keys, answers, weights.tolist()), revision.tied, dissent)


_VOTES: dict[str, _Vote] = {"numbers": _median, "ratings": _lower_median, "texts": _word_by_word}
"""By the attribute's key. Any other goes to the heaviest answer."""
