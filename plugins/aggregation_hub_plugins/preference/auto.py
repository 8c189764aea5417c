"""The default for preferences: the model of Bradley and Terry, with workers who differ."""

from typing import NamedTuple

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Aggregator,
    Annotations,
    Consensus,
    Context,
    FloatArray,
    Preferences,
)
from aggregation_hub_plugins.odds import logistic
from aggregation_hub_plugins.preference.majority import LEFT, RIGHT, TIE
from aggregation_hub_plugins.preference.ranking import ranking

_WINS = np.array([1.0, 0.0, 0.5])
"""The left member's part of the win, for each outcome."""
_GOLD_SHARPNESS = 4.0
_LEVEL = 1e-6


class Auto(Aggregator[Preferences]):
    """Fits a score to each thing, and to each worker a sharpness and a bias for one side.

    The log-odds that a worker picks the left side are their bias plus their sharpness times the
    difference in score. Sharpness is their weight: 0 for one who guesses, and negative for one who
    reverses. A pair's winner follows the scores as far as pairs tend to, and then its own answers.
    """

    name = "auto"

    max_iterations: PositiveInt = 2000
    """The most steps to take."""

    def aggregate(
        self, annotations: Annotations[Preferences], context: Context
    ) -> Consensus[Preferences]:
        fit = _fit(annotations, self.max_iterations)
        margin, left_wins = _margins(annotations, fit)
        codes, sizes = annotations.values.codes, annotations.answers_per_item
        say = fit.sharpness.clip(0.01)[annotations.workers]
        votes = np.array([annotations.sum_by_item(say * (codes == code)) for code in range(3)])
        lead = votes[TIE] - votes[:TIE].max(axis=0)
        level = np.abs(margin) < _LEVEL
        winners = np.where((lead > _LEVEL) | level, TIE, np.where(margin > 0, LEFT, RIGHT))
        first = codes[annotations.offsets[:-1]]
        unanimous = annotations.sum_by_item(codes == first[annotations.items]) == sizes
        winners = np.where(unanimous, first, winners)
        draws = votes[TIE] / votes.sum(axis=0)
        chances = [left_wins * (1 - draws), (1 - left_wins) * (1 - draws), draws]
        return Consensus(
            values=annotations.values.with_codes(winners),
            confidence=np.choose(winners, chances),
            tied=~unanimous & ((np.abs(lead) <= _LEVEL) | level & (lead < 0)),
            weights=fit.sharpness,
            converged=fit.converged,
            worker_columns={"left_bias": fit.bias},
            tables=ranking(annotations, fit.scores, context),
        )


class _Fit(NamedTuple):
    scores: FloatArray
    sharpness: FloatArray
    bias: FloatArray
    converged: bool


def _fit(annotations: Annotations[Preferences], max_iterations: int) -> _Fit:
    """The likeliest values under standard normal priors.

    That of sharpness is centred on 1, and that of a worker's bias on the bias of the whole crowd.
    """
    from scipy.optimize import minimize

    pairs, gold = annotations.pairs, annotations.gold
    assert pairs is not None
    # Gold joins in as one more worker, who is very sharp and saw no sides.
    items = np.concatenate([annotations.items, gold.items])
    workers = np.concatenate([annotations.workers, np.full(len(gold), annotations.worker_count)])
    wins = _WINS[np.concatenate([annotations.values.codes, gold.values.codes])]
    sides = np.concatenate([_sides(annotations), np.zeros(len(gold))])
    usual = np.append(np.ones(annotations.worker_count), _GOLD_SHARPNESS)
    left, right, members = pairs.left[items], pairs.right[items], len(pairs.member_ids)
    cuts = [members, members + len(usual), -1]
    per_worker = np.bincount(workers, minlength=len(usual))
    per_member = np.bincount(np.concatenate([left, right]), minlength=members)
    # Steps in proportion to each parameter's uncertainty make the search much shorter.
    units = (1 + np.concatenate([per_member, per_worker, per_worker, [len(items)]]) / 6) ** -0.5

    def cost(point: FloatArray) -> tuple[float, FloatArray]:
        parameters = point * units
        scores, extra, bias, shared = np.split(parameters, cuts)
        gaps, sharpness = scores[left] - scores[right], (usual + extra)[workers]
        log_odds = sharpness * gaps + (shared + bias)[workers] * sides
        errors = logistic(log_odds) - wins
        pull = errors * sharpness
        gradient = [
            np.bincount(left, pull, members) - np.bincount(right, pull, members),
            np.bincount(workers, errors * gaps, len(usual)),
            np.bincount(workers, errors * sides, len(usual)),
            [errors @ sides],
        ]
        loss = np.logaddexp(0, log_odds).sum() - wins @ log_odds + parameters @ parameters / 2
        return float(loss), (np.concatenate(gradient) + parameters) * units

    found = minimize(
        cost,
        np.zeros(len(units)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": max_iterations, "ftol": 1e-12, "gtol": 1e-6},
    )
    scores, extra, bias, shared = np.split(found.x * units, cuts)
    return _Fit(scores, 1 + extra[:-1], shared + bias[:-1], found.nit < max_iterations)


def _margins(annotations: Annotations[Preferences], fit: _Fit) -> tuple[FloatArray, FloatArray]:
    """For each pair, the left member's lead and the chance that it is truly ahead.

    A pair may stray from the scores, by as much as answers to one pair are seen to stray together.
    """
    pairs, by_item = annotations.pairs, annotations.sum_by_item
    assert pairs is not None
    gaps = fit.scores[pairs.left] - fit.scores[pairs.right]
    sharpness = fit.sharpness[annotations.workers]
    lean = fit.bias[annotations.workers] * _sides(annotations)

    def evidence(margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        chances = logistic(sharpness * margins[annotations.items] + lean)
        surprise = _WINS[annotations.values.codes] - chances
        return sharpness * surprise, sharpness**2 * chances * (1 - chances)

    together, possible = ((by_item(part) ** 2).sum() - (part**2).sum() for part in evidence(gaps))
    straying = float(np.clip((together + 10) / (possible + 10), 0.25, 25))
    margins, steepest = gaps, by_item(sharpness**2) / 4 + 1 / straying
    for _ in range(20):
        pull, information = evidence(margins)
        margins = margins + (by_item(pull) - (margins - gaps) / straying) / steepest
    # A logistic curve this steep is close to the normal distribution's.
    return margins, logistic(1.7 * margins * np.sqrt(by_item(information) + 1 / (straying + 1)))


def _sides(annotations: Annotations[Preferences]) -> FloatArray:
    """For each answer, 1 if the worker saw the pair in its own order, and -1 if reversed."""
    return np.where(annotations.columns.get("swapped", np.zeros(len(annotations))), -1.0, 1.0)
