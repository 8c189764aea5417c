"""The answer that is closest to the others."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from aggregation_hub import TIE_TOLERANCE, FloatArray, IntArray
from aggregation_hub_plugins.text.words import Words


def medoids(answers: Sequence[Words], weights: FloatArray) -> IntArray:
    """The positions of the answers with the least weighted sum of word edits to all the answers."""
    keys = [answer.keys for answer in answers]
    edits = cdist(keys, keys, scorer=Levenshtein.distance) @ weights
    return np.flatnonzero(edits <= edits.min() + TIE_TOLERANCE)
