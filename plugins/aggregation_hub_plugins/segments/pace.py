"""How long an instant is taken to last, so that two that are close can match."""

from collections.abc import Sequence
from heapq import nsmallest
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

_Label: TypeAlias = tuple[Any, ...]
"""A tuple of segments."""

_INSTANT_PER_GAP = 0.5
"""An instant is compared as if it lasted this share of the usual time from one end to the next."""
_INSTANT_PER_TIMELINE = 0.1
"""It lasts no more than this share of the time from the first end of all to the last."""
_SAMPLED_LABELS = 5_000
"""The usual time is taken from about this many different labels, at most."""


def telling_labels(labels: Sequence[_Label]) -> list[_Label]:
    """The label that starts first, the one that ends last, and those with the lowest hashes."""
    distinct = list({label for label in labels if label})
    if len(distinct) <= _SAMPLED_LABELS:
        return distinct
    last = max(distinct, key=lambda label: (max(segment.end for segment in label), label))
    # A hash of numbers is the same in every process.
    sample = nsmallest(_SAMPLED_LABELS, distinct, key=lambda label: (hash(_ends(label)), label))
    return [min(distinct), last, *sample]


def length_of_instant(labels: Sequence[_Label]) -> float:
    """From the `telling_labels`."""
    answers = list(map(_ends, labels))
    if not answers:
        return 0.0
    timeline = max(ends[-1] for ends in answers) - min(ends[0] for ends in answers)
    longest = _INSTANT_PER_TIMELINE * timeline
    gaps = [later - earlier for ends in answers for earlier, later in pairwise(ends)]
    return min(_INSTANT_PER_GAP * float(np.median(gaps)), longest) if gaps else longest


def _ends(label: _Label) -> tuple[float, ...]:
    """Each time at which a segment starts or ends, in order."""
    return tuple(sorted({time for segment in label for time in segment[:2]}))
