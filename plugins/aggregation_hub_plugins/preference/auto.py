"""The default for preferences."""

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
from aggregation_hub_plugins.numerics.odds import logistic
from aggregation_hub_plugins.preference.majority import LEFT, RIGHT, TIE
from aggregation_hub_plugins.preference.ranking import ranking
from aggregation_hub_plugins.preference.scores import WINS, Fit, fit_scores, sides_seen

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
        fit = fit_scores(annotations, self.max_iterations)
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


def _margins(annotations: Annotations[Preferences], fit: Fit) -> tuple[FloatArray, FloatArray]:
    """For each pair, the left member's lead and the chance that it is truly ahead.

    A pair may stray from the scores, by as much as answers to one pair are seen to stray together.
    """
    pairs, by_item = annotations.pairs, annotations.sum_by_item
    assert pairs is not None
    gaps = fit.scores[pairs.left] - fit.scores[pairs.right]
    sharpness = fit.sharpness[annotations.workers]
    lean = fit.bias[annotations.workers] * sides_seen(annotations)

    def evidence(margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        chances = logistic(sharpness * margins[annotations.items] + lean)
        surprise = WINS[annotations.values.codes] - chances
        return sharpness * surprise, sharpness**2 * chances * (1 - chances)

    together, possible = ((by_item(part) ** 2).sum() - (part**2).sum() for part in evidence(gaps))
    straying = float(np.clip((together + 10) / (possible + 10), 0.25, 25))
    margins, steepest = gaps, by_item(sharpness**2) / 4 + 1 / straying
    for _ in range(20):
        pull, information = evidence(margins)
        margins = margins + (by_item(pull) - (margins - gaps) / straying) / steepest
    # A logistic curve this steep is close to the normal distribution's.
    return margins, logistic(1.7 * margins * np.sqrt(by_item(information) + 1 / (straying + 1)))
