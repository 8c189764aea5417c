"""Learns from the answers which points are of the same thing."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import scipy

from aggregation_hub import Annotations, Blocks, FloatArray
from aggregation_hub_plugins.points.kind import Point, Points, in_pixels
from aggregation_hub_plugins.points.median import median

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


def with_matching(
    blocks: Blocks[Annotations[Points]], radius: float
) -> Blocks[Annotations[Points]]:
    """The blocks, with values that know their landmarks and have this radius."""
    return blocks.map(_matched, radius, _landmarks(blocks))


def learn_radius(blocks: Blocks[Annotations[Points]]) -> float:
    """From the gaps between two workers' points that are each other's nearest."""
    by_picture = blocks.map(_radius_by_picture).collect()[0]
    gaps = blocks.map(_gaps_in_block)
    if gaps.sum(len) < _FEWEST_GAPS:
        return by_picture
    return max(_RADIUS_PER_GAP * median(gaps), _LEAST_RADIUS * by_picture)


def _matched(
    block: Annotations[Points], radius: float, landmarks: frozenset[str]
) -> Annotations[Points]:
    return replace(block, values=replace(block.values, given_radius=radius, landmarks=landmarks))


def _landmarks(blocks: Blocks[Annotations[Points]]) -> frozenset[str]:
    """The labels that an answer has only once, if answers usually have several of them."""
    used, repeated = blocks.sum(_count_labels)
    single = frozenset(label for label in used if repeated[label] <= _MOST_REPEATS * used[label])
    are_usual = sum(used[label] for label in single) > blocks.shape.answer_count
    return single if are_usual else frozenset()


def _count_labels(block: Annotations[Points]) -> tuple[Counter[str], Counter[str]]:
    """For each label, the answers that have it, and those that have it more than once."""
    used: Counter[str] = Counter()
    repeated: Counter[str] = Counter()
    for answer in block.values:
        counts = Counter(point.label for point in answer)
        used.update(counts.keys())
        repeated.update(label for label, count in counts.items() if count > 1)
    return used, repeated


def _radius_by_picture(block: Annotations[Points]) -> float:
    """It is the same in every block."""
    return block.values.radius


def _gaps_in_block(block: Annotations[Points]) -> FloatArray:
    values, gaps = block.values, []
    for start, stop in pairwise(block.offsets.tolist()):
        codes = np.sort(values.codes[start:stop])[:_COMPARED_ANSWERS].tolist()
        gaps.append(_gaps([values.labels[code] for code in codes if values.labels[code]]))
    return np.concatenate(gaps)


def _gaps(answers: list[tuple[Point, ...]]) -> FloatArray:
    gaps = [np.empty(0)]
    for one, other in combinations([scipy.spatial.KDTree(in_pixels(each)) for each in answers], 2):
        distances, nearest = other.query(one.data)
        is_mutual = one.query(other.data[nearest])[1] == np.arange(one.n)
        gaps.append(np.asarray(distances)[is_mutual])
    return np.concatenate(gaps)
