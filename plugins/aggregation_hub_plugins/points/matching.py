"""Learns from the answers which points are of the same thing."""

from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import scipy

from aggregation_hub import Annotations, Blocks, FloatArray
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.points.kind import Points, in_pixels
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
_FEW_POINTS = 10
"""With no more in either answer, it is quicker to measure every distance than to make an index."""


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
    """The gaps of every two compared answers on one item."""
    by_label = np.lexsort((block.values.codes, block.items))
    compared = by_label[np.arange(len(block)) - block.offsets[block.items] < _COMPARED_ANSWERS]
    answers, items = list(block.values.take(compared)), block.items[compared]
    clicks = in_pixels(list(chain.from_iterable(answers)))
    offsets = np.cumsum([0, *map(len, answers)])
    ones, others = expand(np.searchsorted(items, np.arange(block.item_count + 1)), items)
    ones, others = ones[ones < others], others[ones < others]

    # Pairs of answers with the same numbers of points are measured together.
    sizes = np.diff(offsets)
    shapes = sizes[ones] * (sizes.max() + 1) + sizes[others]
    gaps: list[FloatArray] = [np.empty(0)]
    order = np.argsort(shapes)
    for start, stop in pairwise(np.flatnonzero(np.diff(shapes[order], prepend=-1, append=-1))):
        one, other = ones[order[start:stop]], others[order[start:stop]]
        first, second = (
            clicks[offsets[each, None] + np.arange(sizes[each[0]])] for each in (one, other)
        )
        if max(first.shape[1], second.shape[1]) > _FEW_POINTS:
            gaps += map(_gaps_by_index, first, second)
        elif first.size and second.size:
            gaps.append(_gaps_by_table(first, second))
    return np.concatenate(gaps)


def _gaps_by_table(ones: FloatArray, others: FloatArray) -> FloatArray:
    """For many pairs of short answers, from the distance of each point to each other."""
    distances = np.linalg.norm(ones[:, :, None] - others[:, None], axis=-1)
    partners = np.take_along_axis(distances.argmin(axis=1), distances.argmin(axis=2), axis=1)
    return np.asarray(distances.min(axis=2)[partners == np.arange(ones.shape[1])])


def _gaps_by_index(one: FloatArray, other: FloatArray) -> FloatArray:
    """For one pair of answers, however long."""
    if not (len(one) and len(other)):
        return np.empty(0)
    distances, nearest = scipy.spatial.KDTree(other).query(one)
    is_mutual = scipy.spatial.KDTree(one).query(other[nearest])[1] == np.arange(len(one))
    return np.compress(is_mutual, distances)
