"""Minimises a smooth function by L-BFGS (Nocedal and Wright, 2006, chapter 7).

scipy's L-BFGS-B takes no guess at the curvature, and so needs two or three times as many steps.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from aggregation_hub import FloatArray

_MEMORY = 8
"""How many of the latest steps correct the guess at the curvature."""
_STEPS_PER_MEASUREMENT = 4
"""Measuring the curvature costs about as much as a step."""
_SUFFICIENT_FALL = 1e-4
"""Armijo's rule: a step must bring this share of the fall that the gradient promises."""
_MOST_HALVINGS = 30
"""If so short a step still brings no fall, only rounding errors are left."""


class Objective(Protocol):
    def loss_and_gradient(self, point: FloatArray) -> tuple[float, FloatArray]:
        """The loss, which is positive, and its gradient."""

    def measure_curvature(self, point: FloatArray) -> None:
        """Fits `rough_step` to the surroundings of a point."""

    def rough_step(self, point: FloatArray, gradient: FloatArray) -> FloatArray:
        """The gradient, times a positive definite guess at the inverse of the Hessian."""


class Minimum(NamedTuple):
    point: FloatArray
    converged: bool


class _Step(NamedTuple):
    move: FloatArray
    change: FloatArray
    """In the gradient."""
    curvature: float


def minimise(
    objective: Objective, point: FloatArray, tolerance: float, max_iterations: int
) -> Minimum:
    """Descends from `point` until a step promises less than the share `tolerance` of the loss."""
    loss, gradient = objective.loss_and_gradient(point)
    steps: deque[_Step] = deque(maxlen=_MEMORY)
    for iteration in range(1, max_iterations + 1):
        if iteration % _STEPS_PER_MEASUREMENT == 0:
            objective.measure_curvature(point)
        move = -_newton_step(objective, point, gradient, steps)
        if -(move @ gradient) / 2 <= tolerance * loss:
            return Minimum(point, converged=True)
        for _ in range(_MOST_HALVINGS):
            new_loss, new_gradient = objective.loss_and_gradient(point + move)
            if new_loss < loss + _SUFFICIENT_FALL * (move @ gradient):
                break
            move /= 2
        else:
            return Minimum(point, converged=True)
        change = new_gradient - gradient
        if (curvature := float(move @ change)) > 0:
            steps.append(_Step(move, change, curvature))
        point, loss, gradient = point + move, new_loss, new_gradient
    return Minimum(point, converged=False)


def _newton_step(
    objective: Objective, point: FloatArray, gradient: FloatArray, steps: Sequence[_Step]
) -> FloatArray:
    """The objective's rough step, corrected by the latest steps in the two-loop recursion."""
    shares = []
    for move, change, curvature in reversed(steps):
        shares.append(move @ gradient / curvature)
        gradient = gradient - shares[-1] * change
    step = objective.rough_step(point, gradient)
    if steps:
        _, change, curvature = steps[-1]
        step *= curvature / (change @ objective.rough_step(point, change))
    for (move, change, curvature), share in zip(steps, reversed(shares), strict=True):
        step += (share - change @ step / curvature) * move
    return step
