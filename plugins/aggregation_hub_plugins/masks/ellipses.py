"""The geometry of ellipses, in pixels.

An ellipse is a row of its centre's x and y, its two radii, and its rotation in degrees clockwise.
"""

import numpy as np

from aggregation_hub import FloatArray
from aggregation_hub.provisional import robust_mean

CORNERS = 64
"""A polygon with this many corners has all but 0.2% of its ellipse's area."""


def corners(ellipse: FloatArray) -> FloatArray:
    """A polygon that stands for the ellipse."""
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(ellipse[:2] + circle @ _stretch(ellipse))


def middle(ellipses: FloatArray, weights: FloatArray) -> FloatArray:
    """The robust mean of ellipses, with its axes named as the first one's are.

    >>> middle(np.array([[0, 0, 4, 2, 10], [2, 0, 2, 4, 100]]), np.ones(2)).round(6).tolist()
    [1.0, 0.0, 4.0, 2.0, 10.0]
    """
    measures = np.array([[*ellipse[:2], *_stretch(ellipse).ravel()] for ellipse in ellipses])
    count = measures.shape[1]
    groups = np.repeat(np.arange(count), len(ellipses))
    mean = robust_mean(groups, measures.T.ravel(), np.tile(weights, count))
    radii, axes = np.linalg.eigh(mean[2:].reshape(2, 2))
    first_rotation = ellipses[0, 4]
    rotation = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
    quarters, tilt = np.divmod(rotation - first_rotation + 45, 90)
    radii = np.abs(radii[::-1] if quarters % 2 else radii)
    return np.array([*mean[:2], *radii, (first_rotation + tilt - 45) % 360])


def _stretch(ellipse: FloatArray) -> FloatArray:
    """The symmetric matrix that makes the ellipse of a circle, whichever way it was described."""
    cos, sin = np.cos(np.radians(ellipse[4])), np.sin(np.radians(ellipse[4]))
    turn = np.array([[cos, -sin], [sin, cos]])
    return np.asarray(turn @ np.diag(ellipse[2:4]) @ turn.T)
