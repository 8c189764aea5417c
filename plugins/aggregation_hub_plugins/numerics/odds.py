"""From chances to log-odds and back. scipy.special has both, but is slow to import."""

import numpy as np

from aggregation_hub import FloatArray


def logistic(log_odds: FloatArray) -> FloatArray:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-500))))


def logit(chance: FloatArray) -> FloatArray:
    return np.asarray(np.log(chance) - np.log1p(-chance))
