"""The answer that is closest to the others."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from aggregation_hub import TIE_TOLERANCE, FloatArray, InputError, IntArray
from aggregation_hub_plugins.text.words import Words

_MOST_ANSWERS = 10_000
_MOST_WORDS = 1_000_000
"""On one item. Every two answers are compared, which takes about a minute at either limit."""


def medoids(answers: Sequence[Words], weights: FloatArray) -> IntArray:
    """The positions of the answers with the least weighted sum of word edits to all the answers."""
    keys = [answer.keys for answer in answers]
    if len(keys) > _MOST_ANSWERS or sum(map(len, keys)) > _MOST_WORDS:
        raise InputError(
            f"an item has {len(keys):,} texts with {sum(map(len, keys)):,} words, and the limits "
            f"are {_MOST_ANSWERS:,} texts and {_MOST_WORDS:,} words. Split it into several items."
        )
    edits = cdist(keys, keys, scorer=Levenshtein.distance, dtype=np.float64) @ weights
    return np.flatnonzero(edits <= edits.min() + TIE_TOLERANCE)
