"""A model of workers' abilities and items' difficulties, fitted by expectation-maximisation.

The model is DARE's: Yoram Bachrach, Thore Graepel, Tom Minka and John Guiver, "How to Grade a Test
Without Knowing the Answers", 2012. Here each parameter gets its likeliest value, not a posterior.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy
from pydantic import NonNegativeFloat, PositiveInt

from aggregation_hub import Aggregator, Annotations, Choices, Consensus, Context, FloatArray
from aggregation_hub_plugins.choice.support import Chances
from aggregation_hub_plugins.choice.tally import Tally

# The standard deviations of the normal priors. Discrimination's is tight, since an item has few
# answers to learn it from. Difficulty's sets the unit, and workers may differ more than items do.
_LOG_DISCRIMINATION_SPREAD = 0.3
_ABILITY_SPREAD = 1.5
_DIFFICULTY_SPREAD = 1.0

_Sum: TypeAlias = Callable[[FloatArray], FloatArray]


class AbilityDifficulty(Aggregator[Choices]):
    """Models a test: a worker knows the answer if able enough for the item, and else guesses.

    The log-odds of knowing are the item's discrimination times ability minus difficulty. A worker's
    weight is their mean chance of knowing.
    """

    name = "ability_difficulty"

    max_iterations: PositiveInt = 500
    """The most steps to take."""
    tolerance: NonNegativeFloat = 1e-4
    """Stop when a step changes the chances of knowing by less than this, on average."""

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        tally, log_labels = Tally.of(annotations), np.log(len(annotations.values.labels))
        model = _Model(np.zeros(annotations.worker_count), *np.zeros((2, annotations.item_count)))
        knowing = model.knowing(annotations)
        for _ in range(self.max_iterations):
            # How much likelier an answer is if it is the true label than if it is a mere guess.
            support = np.logaddexp(0, model.log_odds(annotations) + log_labels)
            chances = Chances.from_support(tally, tally.votes(support))
            knew = tally.with_gold(chances.of_candidates)[tally.chosen] * -np.expm1(-support)
            _improve(model, annotations, knew)
            previous, knowing = knowing, model.knowing(annotations)
            if converged := bool(np.abs(knowing - previous).mean() < self.tolerance):
                break
        return chances.decide(
            annotations.sum_by_worker(knowing) / annotations.answers_per_worker,
            converged=converged,
            worker_columns={"ability": model.ability},
            item_columns={"difficulty": model.difficulty},
        )


class _Model(NamedTuple):
    ability: FloatArray
    difficulty: FloatArray
    log_discrimination: FloatArray

    def log_odds(self, annotations: Annotations[Choices]) -> FloatArray:
        margin = self.ability[annotations.workers] - self.difficulty[annotations.items]
        return np.asarray(np.exp(self.log_discrimination)[annotations.items] * margin)

    def knowing(self, annotations: Annotations[Choices]) -> FloatArray:
        return np.asarray(scipy.special.expit(self.log_odds(annotations)))


def _improve(model: _Model, annotations: Annotations[Choices], knew: FloatArray) -> None:
    """Moves each sort of parameter in turn, in place, toward what the workers likely knew."""
    by_worker, by_item = annotations.sum_by_worker, annotations.sum_by_item

    def step(offset: FloatArray, spread: float, slope: FloatArray, add: _Sum) -> FloatArray:
        # A logistic's curvature is at most 1/4, and a step that assumes as much cannot overshoot.
        gradient = add(slope * (knew - model.knowing(annotations))) - offset / spread**2
        return gradient / (add(slope**2) / 4 + 1 / spread**2)

    slope = np.exp(model.log_discrimination)[annotations.items]
    # The crowd's mean is learned too, or a worker with few answers would be taken for a poor one.
    crowd = model.ability.sum() / (annotations.worker_count + 1)
    model.ability[:] += step(model.ability - crowd, _ABILITY_SPREAD, slope, by_worker)
    model.difficulty[:] += step(model.difficulty, _DIFFICULTY_SPREAD, -slope, by_item)
    model.log_discrimination[:] += step(
        model.log_discrimination, _LOG_DISCRIMINATION_SPREAD, model.log_odds(annotations), by_item
    )
