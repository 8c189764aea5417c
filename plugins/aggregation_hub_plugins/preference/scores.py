"""The model of Bradley and Terry (1952), with workers who differ in sharpness and in side bias."""

from typing import NamedTuple

import numpy as np

from aggregation_hub import Annotations, FloatArray, Preferences
from aggregation_hub_plugins.numerics.odds import logistic

WINS = np.array([1.0, 0.0, 0.5])
"""The left member's part of the win, for each outcome."""
_GOLD_SHARPNESS = 4.0
_INFORMATION = 1 / 6
"""What an answer tells of its log-odds: p(1 - p), averaged over all chances p."""


class Fit(NamedTuple):
    scores: FloatArray
    sharpness: FloatArray
    bias: FloatArray
    converged: bool


def fit_scores(annotations: Annotations[Preferences], max_iterations: int) -> Fit:
    """The likeliest values under standard normal priors, centred on 1 for sharpness.

    If a better model is always shown on the left, that looks just like a crowd that favours the
    left. So the crowd has a bias only as far as members change sides, and a member's prior score
    depends on the side that it keeps to.
    """
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    pairs, gold = annotations.pairs, annotations.gold
    assert pairs is not None
    # Gold joins in as one more worker, who is very sharp and saw no sides.
    items = np.concatenate([annotations.items, gold.items])
    workers = np.concatenate([annotations.workers, np.full(len(gold), annotations.worker_count)])
    wins = WINS[np.concatenate([annotations.values.codes, gold.values.codes])]
    sides = np.concatenate([sides_seen(annotations), np.zeros(len(gold))])
    usual = np.append(np.ones(annotations.worker_count), _GOLD_SHARPNESS)
    left, right, members = pairs.left[items], pairs.right[items], len(pairs.member_ids)
    both = np.concatenate([left, right])
    seen = csr_array((np.ones(len(both)), (both, np.tile(workers, 2))), (members, len(usual)))
    per_member = np.bincount(both, minlength=members)
    per_worker = np.bincount(workers, minlength=len(usual))
    shares = np.append(annotations.answers_per_worker, 0) / len(annotations)

    def by_member(per_answer: FloatArray) -> FloatArray:
        on_left, on_right = (np.bincount(side, per_answer, members) for side in (left, right))
        return np.asarray(on_left - on_right, dtype=float)

    leftness = by_member(sides) / per_member.clip(1)
    changing = 1 - np.abs(by_member(sides)).sum() / (2 * len(annotations))
    overall = [changing**2 * len(items), ((leftness[left] - leftness[right]) ** 2).sum()]
    # Steps in proportion to each parameter's uncertainty make the search much shorter.
    units = (
        1 + _INFORMATION * np.concatenate([per_member, per_worker, per_worker, overall])
    ) ** -0.5

    def unpack(point: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        cuts = [members, members + len(usual), -2, -1]
        score, extra, bias, crowd_bias, merit_of_left = np.split(point * units, cuts)
        bias = bias - shares @ bias + changing * crowd_bias
        return score + merit_of_left * leftness, usual + extra, bias

    def cost(point: FloatArray) -> tuple[float, FloatArray]:
        scores, sharpness, bias = unpack(point)
        gaps, slopes = scores[left] - scores[right], sharpness[workers]
        log_odds = (slopes * gaps + bias[workers] * sides).clip(-500)
        chances = logistic(log_odds)
        errors = chances - wins
        for_scores = by_member(errors * slopes)
        for_bias = np.bincount(workers, errors * sides, len(usual))
        # Laplace's term for the doubt in each score. Without it, scores that rest on few answers
        # would bend to one worker, who would then look very sharp.
        precision = 1 + _INFORMATION * (seen @ sharpness**2)
        for_doubt = _INFORMATION * sharpness * (seen.T @ (1 / precision))
        gradient = [
            for_scores,
            np.bincount(workers, errors * gaps, len(usual)) + for_doubt,
            for_bias - shares * for_bias.sum(),
            [changing * for_bias.sum(), for_scores @ leftness],
        ]
        parameters = point * units
        loss = (1 - wins) @ log_odds - np.log(chances).sum()
        loss += (parameters @ parameters + np.log(precision).sum()) / 2
        return float(loss), (np.concatenate(gradient) + parameters) * units

    found = minimize(
        cost,
        np.zeros(len(units)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": max_iterations, "ftol": 1e-7, "gtol": 1e-6},
    )
    scores, sharpness, bias = unpack(found.x)
    return Fit(scores, sharpness[:-1], bias[:-1], found.nit < max_iterations)


def sides_seen(annotations: Annotations[Preferences]) -> FloatArray:
    """For each answer, 1 if the worker saw the pair in its own order, and -1 if reversed."""
    return np.where(annotations.columns.get("swapped", np.zeros(len(annotations))), -1.0, 1.0)
