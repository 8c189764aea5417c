"""Learns from the answers which points are of the same thing."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import scipy

from aggregation_hub import Annotations, FloatArray
from aggregation_hub_plugins.points.kind import Point, Points, in_pixels

_MOST_REPEATS = 0.02
"""A landmark may be given twice in this share of the answers that have it, by mistake."""
_RADIUS_PER_GAP = 2
"""With normal errors, twice the median gap between two clicks holds over 99% of all clicks."""
_LEAST_RADIUS = 0.25
"""As a share of the radius that the picture's size suggests, for workers who agree to the pixel."""
_FEWEST_GAPS = 10
"""Fewer pairs of clicks than this say too little about how closely workers click."""
_COMPARED_ANSWERS = 5
"""Of each item. Every pair of them is compared."""


def with_matching(annotations: Annotations[Points], radius: float | None) -> Annotations[Points]:
    """The annotations, with values that know their landmarks and their radius."""
    values = replace(
        annotations.values,
        given_radius=radius or _radius(annotations),
        landmarks=_landmarks(annotations.values),
    )
    return replace(annotations, values=values)


def _landmarks(values: Points) -> frozenset[str]:
    """The labels that an answer has only once, if answers usually have several of them."""
    used: Counter[str] = Counter()
    repeated: Counter[str] = Counter()
    for answer in values:
        counts = Counter(point.label for point in answer)
        used.update(counts.keys())
        repeated.update(label for label, count in counts.items() if count > 1)
    single = frozenset(label for label in used if repeated[label] <= _MOST_REPEATS * used[label])
    are_usual = sum(used[label] for label in single) > len(values)
    return single if are_usual else frozenset()


def _radius(annotations: Annotations[Points]) -> float:
    """From the gaps between two workers' points that are each other's nearest."""
    values = annotations.values
    gaps: list[float] = []
    for start, stop in pairwise(annotations.offsets.tolist()):
        codes = np.sort(values.codes[start:stop])[:_COMPARED_ANSWERS].tolist()
        answers = [values.labels[code] for code in codes if values.labels[code]]
        gaps.extend(_gaps(answers))
    if len(gaps) < _FEWEST_GAPS:
        return values.radius
    return max(_RADIUS_PER_GAP * float(np.median(gaps)), _LEAST_RADIUS * values.radius)


def _gaps(answers: list[tuple[Point, ...]]) -> FloatArray:
    gaps = [np.empty(0)]
    for one, other in combinations([scipy.spatial.KDTree(in_pixels(each)) for each in answers], 2):
        distances, nearest = other.query(one.data)
        is_mutual = one.query(other.data[nearest])[1] == np.arange(one.n)
        gaps.append(np.asarray(distances)[is_mutual])
    return np.concatenate(gaps)
