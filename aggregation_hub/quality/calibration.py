"""A curve from how sure a method is to how often it is then right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aggregation_hub.arrays import FloatArray

MIN_TO_CALIBRATE = 20
"""With fewer checked items, one unlucky item would move the curve more than any real fault."""

_IDENTITY = np.array([0.0, 1.0, 0.0])
_PRIOR_PRECISION = np.array([4.0, 2.0, 2.0])
"""How firmly each weight is drawn to the identity: about as much as 20 checked items pull."""
_BOUNDS = [(-8, 8), (0.01, 4), (0, 4)]
"""The slopes are positive, so the curve rises and the order of the items stays."""
_NEAR_CERTAIN = 1 - 1e-6
"""Keeps the logit finite."""


@dataclass(frozen=True)
class Calibration:
    """Platt scaling (Platt, 1999), with a third term that can flatten near-certainty alone.

    It starts as the identity, and moves only as far as the checked items give reason to.
    """

    weights: FloatArray

    @classmethod
    def fit(cls, confidence: FloatArray, right: FloatArray) -> Self:
        """The curve for checked items of this confidence, each right to a degree from 0 to 1."""
        from scipy.optimize import minimize
        from scipy.special import expit

        terms = _terms(confidence)

        def loss_and_gradient(weights: FloatArray) -> tuple[float, FloatArray]:
            logits, pull = terms @ weights, _PRIOR_PRECISION * (weights - _IDENTITY)
            cross_entropy = (np.logaddexp(0, logits) - right * logits).sum()
            penalty = pull @ (weights - _IDENTITY) / 2
            return float(cross_entropy + penalty), terms.T @ (expit(logits) - right) + pull

        return cls(minimize(loss_and_gradient, _IDENTITY, jac=True, bounds=_BOUNDS).x)

    def __call__(self, confidence: FloatArray) -> FloatArray:
        from scipy.special import expit

        return np.asarray(expit(_terms(confidence) @ self.weights))


def _terms(confidence: FloatArray) -> FloatArray:
    from scipy.special import logit

    logits = logit(confidence.clip(1 - _NEAR_CERTAIN, _NEAR_CERTAIN))
    return np.column_stack([np.ones_like(logits), logits, np.arcsinh(logits)])
