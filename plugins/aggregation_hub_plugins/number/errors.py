"""The shape of a crowd's errors, read from the gaps between answers to the same item."""

from dataclasses import dataclass

import numpy as np

from aggregation_hub import Annotations, BoolArray, FloatArray, IntArray, Numbers, Ratings

_NORMAL = (2 / np.pi) ** 0.5
"""The mean gap over the root mean square gap, for normal errors. Heavy tails lower it."""
_STEP = 0.1
"""The fall in that ratio from normal tails to the heaviest that are modelled."""
_PARTNERS = 16
_FAR = 1e60


@dataclass(frozen=True)
class Errors:
    """A scale on which errors are about 1 in size, and how far to trust a large one."""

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
        return ((_bend(numbers, self.knee) - self.center) / self.size).clip(-_FAR, _FAR)

    def restore(self, standard: FloatArray) -> FloatArray:
        """The inverse of `standardize`, without the digits far below a usual error."""
        digits = min(4 - int(np.floor(np.log10(self.size))), 200)
        bent = (standard * self.size + self.center).round(digits)
        return bent if self.knee is None else self.knee * np.sinh(bent.clip(-400, 400))

    def trust(self, squares: FloatArray) -> FloatArray:
        """The weight of answers with these squared errors."""
        return (1 + self.tails) / (1 + self.tails * squares)


def study_errors(annotations: Annotations[Numbers]) -> Errors:
    """Finds how heavy the errors' tails are, and whether errors grow with the numbers."""
    numbers = _bend(annotations.values.numbers, None)
    one, other = _partners(annotations)
    gaps = np.abs(numbers[one] - numbers[other])
    if not gaps.any():
        return Errors(float(np.median(numbers)))
    exact = _exactness(annotations, one, other)
    relative = gaps[gaps > 0] / gaps.max()
    ratio = relative.mean() * np.sqrt((1 - exact) / (relative**2).mean())
    # A bounded scale has no room for wild answers, so there it takes more to leave the mean.
    tails = float(np.clip((_NORMAL - ratio) / _STEP - _is_bounded(annotations), 0, 1)) / 2
    knee = None
    if ratio < _NORMAL - _STEP:
        small = float(np.quantile(np.abs(numbers[numbers != 0]), 0.1))
        bent = _bend(numbers, small)
        bent_gaps = np.abs(bent[one] - bent[other])
        if bent_gaps.any() and _unevenness(bent_gaps) < 0.8 * _unevenness(gaps):
            knee, numbers, gaps = small, bent, bent_gaps
    size = float(np.median(gaps[gaps > 0]))
    peaked = ratio < _NORMAL - _STEP / 3
    # Two workers who are each exact half of the time agree on a quarter of the items. Among wild
    # answers the median loses little, so there it is enough that they are exact a third of it.
    often_exact = bool(peaked and exact > (1 / 3 if tails == 0.5 else 1 / 2) ** 2)
    return Errors(float(np.median(numbers)), size, tails, knee, often_exact)


def find_wild(annotations: Annotations[Numbers], answers: FloatArray) -> BoolArray:
    """The standardized answers that are far from what most items get, and that nobody echoes.

    They matter where they are half of an item's answers or more, and so would take its median.
    """
    low, high = np.quantile(answers, [0.25, 0.75])
    far = np.abs(answers - (low + high) / 2) > 5 * (high - low + 1)
    order = np.lexsort((answers, annotations.items))
    echoed = (np.diff(annotations.items) == 0) & (np.diff(answers[order]) < 3)
    far[order[1:][echoed]] = far[order[:-1][echoed]] = False
    return np.asarray(far & (annotations.sum_by_item(~far) > 0)[annotations.items])


def _exactness(annotations: Annotations[Numbers], one: IntArray, other: IntArray) -> float:
    """How often these pairs of answers are the same, beyond chance."""
    codes = annotations.values.codes
    # A popular answer makes workers agree by chance, and so does the end of a scale.
    inside = (codes > codes.min()) & (codes < codes.max())
    one, other = (rows[inside[one]] for rows in (one, other))
    if not len(one):
        return 0.0
    shares = np.bincount(codes) / len(codes)
    chance = shares[codes[one]].mean()
    return max(float(((codes[one] == codes[other]).mean() - chance) / (1 - chance)), 0.0)


def _is_bounded(annotations: Annotations[Numbers]) -> bool:
    """Whether the answers keep running into a lowest and a highest value."""
    numbers = annotations.values.numbers
    at_ends = min((numbers == numbers.min()).sum(), (numbers == numbers.max()).sum())
    return isinstance(annotations.values, Ratings) or bool(at_ends > 1 + len(numbers) / 1000)


def _partners(annotations: Annotations[Numbers]) -> tuple[IntArray, IntArray]:
    """Pairs of answers to one item: all of them or, on a crowded item, an even sample."""
    order = np.lexsort((annotations.values.codes, annotations.items))
    starts, sizes = (
        annotations.offsets[annotations.items],
        annotations.answers_per_item[annotations.items],
    )
    counts = np.minimum(sizes - 1, _PARTNERS)
    rows = np.repeat(np.arange(len(order)), counts)
    turn = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    steps = turn * sizes[rows] // (counts[rows] + 1)
    return order[rows], order[starts[rows] + (rows - starts[rows] + steps) % sizes[rows]]


def _bend(numbers: FloatArray, knee: float | None) -> FloatArray:
    numbers = numbers.clip(-_FAR, _FAR)
    return numbers if knee is None else np.arcsinh(numbers / knee)


def _unevenness(gaps: FloatArray) -> float:
    lower, upper = np.quantile(gaps[gaps > 0], [0.25, 0.75])
    return float(upper / lower)
