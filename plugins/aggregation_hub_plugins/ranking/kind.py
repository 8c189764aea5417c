"""How rankings are read, compared, drawn and simulated."""

import json
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aggregation_hub import InputError, Values
from aggregation_hub.provisional import Entry, parse_name

Ranking: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
"""Sorted pairs of a bucket and its names, best first. No bucket is empty."""

NO_BUCKET = ""
"""The one bucket of a plain list."""
UNSORTED = "_"
"""The bucket of the names that were left where they lay, so that their order says nothing."""
MOST_NAMES = 2_000
"""On one item. Every pair of them is compared."""
_SHORT_RANKING = 50
"""In names. From here, the time to compare two rankings can grow as the square of their length."""
_SIMULATED_NAMES = "abcdef"


class Rankings(Values[Ranking]):
    """Similarity is the share of pairs of names that two rankings put in the same order.

    With buckets, it is the share of names in the same bucket, of which their order decides half.
    """

    kind = "ranking"
    needs_all_labels = False
    expects = (
        'a JSON list of different names, best first, such as ["c", "a", "b"], '
        'or such a list for each bucket, as in {"keep": ["c", "a"], "drop": ["b"]}'
    )
    is_list = True

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        """Only buckets give a ranking away: a plain list could be a multi-label."""
        lists = list(plain.values()) if isinstance(plain, dict) else []
        return bool(lists) and all(
            isinstance(names, list) and all(isinstance(name, str | int) for name in names)
            for names in lists
        )

    @classmethod
    def parse(cls, text: str) -> Ranking:
        plain = json.loads(text)
        if isinstance(plain, dict):
            buckets = {parse_name(bucket): names for bucket, names in plain.items()}
        else:
            buckets = {NO_BUCKET: plain}
        if not all(isinstance(names, list) for names in buckets.values()):
            raise ValueError("not a list")
        ranking = tuple(
            (bucket, tuple(map(parse_name, names))) for bucket, names in buckets.items() if names
        )
        names = names_in(ranking)
        if len(names) > MOST_NAMES:
            raise InputError(f"it ranks {len(names):,} names, and the limit is {MOST_NAMES:,}")
        if len(set(names)) < len(names):
            raise ValueError("a name is ranked twice")
        return tuple(sorted(ranking))

    @classmethod
    def to_json(cls, label: Ranking) -> list[str] | dict[str, list[str]]:
        buckets = {bucket: list(names) for bucket, names in label}
        return buckets if has_buckets(label) else buckets.get(NO_BUCKET, [])

    @classmethod
    def describe(cls, label: Ranking, text: str | None = None) -> str:
        return "; ".join(_heading(bucket) + " > ".join(names) for bucket, names in label)

    @classmethod
    def draw(cls, label: Ranking, reference: Ranking) -> list[Entry]:
        agreed = {(bucket, *place) for bucket, names in reference for place in enumerate(names)}
        return [
            Entry(_heading(bucket) + name, differs=(bucket, place, name) not in agreed)
            for bucket, names in label
            for place, name in enumerate(names)
        ]

    def compare(self, one: Ranking, other: Ranking) -> float:
        if not (has_buckets(one) or has_buckets(other)):
            return _compare_lists(names_in(one), names_in(other))
        names = sorted({*names_in(one), *names_in(other)})
        agreeing = preferences(one, names) * preferences(other, names)
        buckets, other_buckets = buckets_of(one), buckets_of(other)
        same_bucket = np.mean([buckets.get(name) == other_buckets.get(name) for name in names])
        same_order = (
            (agreeing > 0).sum() / ordered if (ordered := np.count_nonzero(agreeing)) else 1
        )
        return float(same_bucket * (1 + same_order) / 2)

    @classmethod
    def comparison_cost(cls, label: Ranking) -> float:
        return max((len(names_in(label)) / _SHORT_RANKING) ** 2, 1.0)

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[Ranking]:
        names = list(_SIMULATED_NAMES)
        return [((NO_BUCKET, tuple(random.permutation(names).tolist())),) for _ in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[Ranking], accuracies: Sequence[float], random: Generator
    ) -> list[Ranking]:
        """As in Thurstone's model, a worker sees each name's true place with a normal error."""
        answers: list[Ranking] = []
        for truth, accuracy in zip(truths, accuracies, strict=True):
            names = names_in(truth)
            seen = random.normal(np.arange(len(names)), len(names) * (1 - accuracy))
            answers.append(((NO_BUCKET, tuple(names[place] for place in np.argsort(seen))),))
        return answers


def names_in(ranking: Ranking) -> list[str]:
    """The names of all buckets."""
    return [name for _, names in ranking for name in names]


def has_buckets(ranking: Ranking) -> bool:
    """Whether a ranking is more than a plain list."""
    return any(bucket != NO_BUCKET for bucket, _ in ranking)


def buckets_of(ranking: Ranking) -> dict[str, str]:
    """The bucket of each name."""
    return {name: bucket for bucket, names in ranking for name in names}


def preferences(ranking: Ranking, names: Sequence[str]) -> NDArray[np.int8]:
    """Names by names: 1 if the row's is ranked before the column's, -1 if after, or else 0.

    The names that a plain list leaves out tie for last place. Different buckets have no order.

    >>> preferences(Rankings.parse('["b"]'), ["a", "b", "c"]).tolist()
    [[0, -1, 0], [1, 0, 1], [0, -1, 0]]
    """
    place_of = {name: place for place, name in enumerate(names_in(ranking))}
    places = np.array([place_of.get(name, len(place_of)) for name in names], dtype=np.int16)
    order = np.sign(places[None, :] - places[:, None]).astype(np.int8)
    if has_buckets(ranking):
        bucket_of = buckets_of(ranking)
        buckets = np.array([bucket_of.get(name, UNSORTED) for name in names])
        order *= (buckets[None, :] == buckets[:, None]) & (buckets != UNSORTED)
    return np.asarray(order)


def _compare_lists(one: Sequence[str], other: Sequence[str]) -> float:
    """The share of pairs of names in the same order. A tie for last place counts half."""
    place_in_other = {name: place for place, name in enumerate(other)}
    places = [place_in_other.pop(name, len(other)) for name in one]
    places += place_in_other.values()
    earlier: list[int] = []
    reversed_pairs = 0
    for place in places:
        rank = bisect_right(earlier, place)
        reversed_pairs += len(earlier) - rank
        earlier.insert(rank, place)
    ties = math.comb(len(places) - len(one), 2) + math.comb(len(places) - len(other), 2)
    pairs = math.comb(len(places), 2)
    return 1 - (reversed_pairs + ties / 2) / pairs if pairs else 1.0


def _heading(bucket: str) -> str:
    return {NO_BUCKET: "", UNSORTED: "unsorted: "}.get(bucket, f"{bucket}: ")
