"""The shape of a crowd's errors, read from the gaps between answers to the same item."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    BoolArray,
    FloatArray,
    IntArray,
    Numbers,
    Ratings,
    Shape,
)
from aggregation_hub_plugins.numerics.sampling import sampled_items

_NORMAL_RATIO = (2 / np.pi) ** 0.5
"""Geary's ratio, the mean gap over the root mean square gap, for normal errors."""
_HEAVY_FALL = 0.1
"""How far that ratio falls from normal tails to the heaviest that are modelled."""
_PEAKED_FALL = _HEAVY_FALL / 3
"""A smaller fall, which shows that errors bunch at 0 more than normal ones do."""
_HEAVIEST_TAILS = 0.5
"""Student's t with 2 degrees of freedom, the point at which its variance becomes infinite."""
_KNEE_QUANTILE = 0.1
"""A logarithmic scale stays linear for this share of the numbers, those nearest to 0."""
_LOG_SCALE_GAIN = 0.8
"""A logarithmic scale is used only if it cuts the gaps' quartile ratio to this share or less."""
_OUTLIER_FENCE = 5
"""An outlier is this many interquartile ranges from the middle, far beyond Tukey's fences."""
_CONFIRMING_GAP = 3
"""An answer is no outlier if another on its item is within this many typical errors of it."""
_ANSWERS_PER_CHANCE_REPEAT = 1000
"""On an unbounded scale, an extreme value may recur by chance once in this many answers."""
_MAX_PARTNERS = 16
"""Each answer is compared with at most this many others, which keeps the work linear."""
_DIGITS_BELOW_ERROR = 4
"""Estimates keep this many decimal digits beyond the size of a typical error."""

# Limits that keep squares, powers of ten and sinh within the range of a float.
_MAX_MAGNITUDE = 1e60
_MAX_DIGITS = 200
_MAX_SINH_ARGUMENT = 400


@dataclass(frozen=True)
class Errors:
    """The distribution of a crowd's errors, and a scale on which a typical one is 1."""

    center: float
    size: float = 1.0
    tails: float = 0.0
    """1 over the degrees of freedom of Student's t: from 0, for normal errors, to 0.5."""
    knee: float | None = None
    """If errors grow with the numbers, the size above which the scale is logarithmic."""
    often_exact: bool = False
    """Whether workers tend to be either exactly right or plainly off, as when they count."""

    def standardize(self, numbers: FloatArray) -> FloatArray:
        """The numbers on this scale."""
        return ((_bend(numbers, self.knee) - self.center) / self.size).clip(
            -_MAX_MAGNITUDE, _MAX_MAGNITUDE
        )

    def restore(self, standard: FloatArray) -> FloatArray:
        """The inverse of `standardize`, without the digits far below a usual error."""
        digits = min(_DIGITS_BELOW_ERROR - int(np.floor(np.log10(self.size))), _MAX_DIGITS)
        bent = (standard * self.size + self.center).round(digits)
        if self.knee is None:
            return bent
        return np.asarray(self.knee * np.sinh(bent.clip(-_MAX_SINH_ARGUMENT, _MAX_SINH_ARGUMENT)))

    def trust(self, squares: FloatArray) -> FloatArray:
        """The weights that EM for Student's t gives to answers with these squared errors."""
        return (1 + self.tails) / (1 + self.tails * squares)


class Sample(NamedTuple):
    """The answers on a sample of the items, or on all of them if the question is not large."""

    numbers: FloatArray
    """Item after item."""
    answers_per_item: IntArray
    are_ratings: bool

    @classmethod
    def of(cls, blocks: Blocks[Annotations[Numbers]]) -> Self:
        numbers, sizes, are_ratings = zip(*blocks.map(_sample, blocks.shape).collect(), strict=True)
        return cls(np.concatenate(numbers), np.concatenate(sizes), are_ratings[0])


def _sample(block: Annotations[Numbers], shape: Shape) -> Sample:
    chosen = sampled_items(block, shape)
    return Sample(
        block.values.numbers[chosen[block.items]],
        block.answers_per_item[chosen],
        isinstance(block.values, Ratings),
    )


def study_errors(sample: Sample) -> Errors:
    """The errors' size, how heavy their tails are, and whether they grow with the numbers."""
    numbers = _bend(sample.numbers, None)
    one, other = _partners(sample)
    gaps = np.abs(numbers[one] - numbers[other])
    if not gaps.any():
        return Errors(float(np.median(numbers)))

    exactness = _exactness(sample, one, other)
    ratio = _geary_ratio(gaps, exactness)
    # A bounded scale has no room for outliers, so there it takes a further fall to assume them.
    heaviness = (_NORMAL_RATIO - ratio) / _HEAVY_FALL - _is_bounded(sample)
    tails = float(np.clip(heaviness, 0, 1)) * _HEAVIEST_TAILS

    knee = _find_knee(numbers, one, other) if ratio < _NORMAL_RATIO - _HEAVY_FALL else None
    if knee is not None:
        numbers = _bend(numbers, knee)
        gaps = np.abs(numbers[one] - numbers[other])

    # Two workers who are each exact half of the time agree on a quarter of the items. Among
    # outliers the median loses little, so there it is enough that they are exact a third of it.
    enough = 1 / 3 if tails == _HEAVIEST_TAILS else 1 / 2
    often_exact = bool(ratio < _NORMAL_RATIO - _PEAKED_FALL and exactness > enough**2)
    size = float(np.median(gaps[gaps > 0]))
    return Errors(float(np.median(numbers)), size, tails, knee, often_exact)


def find_outliers(
    annotations: Annotations[Numbers], answers: FloatArray, quartiles: FloatArray
) -> BoolArray:
    """Which standardized answers are far beyond the crowd's quartiles, and confirmed by no other.

    They matter where they are half of an item's answers or more, and so would take its median.
    Every item keeps at least one answer.
    """
    low, high = quartiles
    # One typical error is added to the range, which may be 0.
    far = np.abs(answers - (low + high) / 2) > _OUTLIER_FENCE * (high - low + 1)
    order = np.lexsort((answers, annotations.items))
    near_next = (np.diff(annotations.items) == 0) & (np.diff(answers[order]) < _CONFIRMING_GAP)
    far[order[:-1][near_next]] = False
    far[order[1:][near_next]] = False
    keeps_an_answer = annotations.sum_by_item(~far) > 0
    return np.asarray(far & keeps_an_answer[annotations.items])


def _geary_ratio(gaps: FloatArray, exactness: float) -> float:
    """The mean gap over the root mean square gap. Gaps of 0 count only as far as beyond chance."""
    relative = gaps[gaps > 0] / gaps.max()
    return float(relative.mean() * np.sqrt((1 - exactness) / (relative**2).mean()))


def _find_knee(numbers: FloatArray, one: IntArray, other: IntArray) -> float | None:
    """Where the scale should turn logarithmic, or None if that would not even out the gaps."""
    knee = float(np.quantile(np.abs(numbers[numbers != 0]), _KNEE_QUANTILE))
    bent = _bend(numbers, knee)
    gaps = np.abs(numbers[one] - numbers[other])
    bent_gaps = np.abs(bent[one] - bent[other])
    if bent_gaps.any() and _quartile_ratio(bent_gaps) < _LOG_SCALE_GAIN * _quartile_ratio(gaps):
        return knee
    return None


def _exactness(sample: Sample, one: IntArray, other: IntArray) -> float:
    """How often these pairs of answers are the same, beyond chance."""
    _, codes = np.unique(sample.numbers, return_inverse=True)
    # A popular answer makes workers agree by chance, and so does the end of a scale.
    inside = (codes > codes.min()) & (codes < codes.max())
    one, other = one[inside[one]], other[inside[one]]
    if not len(one):
        return 0.0
    shares = np.bincount(codes) / len(codes)
    chance = shares[codes[one]].mean()
    return max(float(((codes[one] == codes[other]).mean() - chance) / (1 - chance)), 0.0)


def _is_bounded(sample: Sample) -> bool:
    """Whether the answers keep running into a lowest and a highest value."""
    numbers = sample.numbers
    at_ends = min((numbers == numbers.min()).sum(), (numbers == numbers.max()).sum())
    by_chance = 1 + len(numbers) / _ANSWERS_PER_CHANCE_REPEAT
    return sample.are_ratings or bool(at_ends > by_chance)


def _partners(sample: Sample) -> tuple[IntArray, IntArray]:
    """Pairs of answers to one item: all of them or, on a crowded item, an even sample."""
    per_item = sample.answers_per_item
    items = np.repeat(np.arange(len(per_item)), per_item)
    order = np.lexsort((sample.numbers, items))
    starts, sizes = (np.cumsum(per_item) - per_item)[items], per_item[items]
    counts = np.minimum(sizes - 1, _MAX_PARTNERS)
    # Picture an item's sorted answers on a ring. Each takes partners at even steps around it.
    rows = np.repeat(np.arange(len(order)), counts)
    nth_partner = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    steps = nth_partner * sizes[rows] // (counts[rows] + 1)
    partners = starts[rows] + (rows - starts[rows] + steps) % sizes[rows]
    return order[rows], order[partners]


def _bend(numbers: FloatArray, knee: float | None) -> FloatArray:
    """The numbers on a scale that is linear below `knee`, if given, and logarithmic above."""
    numbers = numbers.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    return numbers if knee is None else np.arcsinh(numbers / knee)


def _quartile_ratio(gaps: FloatArray) -> float:
    """The upper quartile of the gaps above 0, over the lower."""
    lower, upper = np.quantile(gaps[gaps > 0], [0.25, 0.75])
    return float(upper / lower)
