"""The textbook model of a crowd, and a test of whether the answers fit it.

In that model each worker has one accuracy, spreads their errors evenly over the labels, and errs
independently of the others. Real crowds seldom do, so the network always allows for items that
mislead everyone. Where the answers show no sign of that, the textbook's sharper posterior serves.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub import Blocks, FloatArray, Shape
from aggregation_hub_plugins.choice.deepagg_plus.layout import matrix_side
from aggregation_hub_plugins.choice.deepagg_plus.refinement import State, sum_state
from aggregation_hub_plugins.choice.deepagg_plus.sums import Sums, error_correlation
from aggregation_hub_plugins.choice.posterior import softmax

ASSUMED_ACCURACY = 0.75
"""What a crowd is taken to have until some of its answers can be checked."""

_PRIOR_ANSWERS = 10
"""The crowd starts with this many answers at the assumed accuracy, and a worker at the crowd's."""
_STEPS = 4
"""Of expectation-maximisation. It starts from the network's posterior, which is close."""
_REJECTED_AT = 2.5
"""In standard deviations. Of three tests, one exceeds this by chance in 2% of crowds."""
_ITEMS_TO_TELL = 150
"""Passing on this many checked items counts half, since the tests miss much on fewer."""
_KAPPA_TO_TELL = 0.3
"""With less agreement beyond chance, passing counts for less, since pure guesses pass as well."""


class Textbook(NamedTuple):
    states: Blocks[State]
    credence: float
    """From 0 to 1, how far the answers bear the model out."""
    checked_items: int
    """Those with a second answer or a known label. Others say nothing of the workers."""


class _Counts(NamedTuple):
    answers: FloatArray
    """By worker, on checked items."""
    right: FloatArray
    """By worker: how many of those are expected to be right."""
    items: FloatArray
    """By label: items whose true label it is."""
    checked_items: int


def fit_textbook(states: Blocks[State], kappa: float) -> Textbook:
    """The posteriors of the textbook model, fitted from these, and how far to believe them."""
    shape = states.shape
    for _ in range(_STEPS):
        counts = states.sum(_count)
        crowd = _shrink(counts.right.sum(), counts.answers.sum(), ASSUMED_ACCURACY)
        accuracy = _shrink(counts.right, counts.answers, crowd)
        log_odds = np.log((len(shape.labels) - 1) * accuracy / (1 - accuracy)).clip(0)
        prior = (counts.items + 1) / (counts.items + 1).sum()
        states = states.map(_expect, log_odds, prior)
    if shape.worker_count < 3:  # Two workers' agreement fits the model whatever they get wrong.
        return Textbook(states, 0.0, counts.checked_items)
    power = counts.checked_items**3 / (counts.checked_items**3 + _ITEMS_TO_TELL**3)
    passes = float(1 - np.tanh(_misfit(states.sum(sum_state), shape) - _REJECTED_AT)) / 2
    return Textbook(states, power * ramp(kappa, _KAPPA_TO_TELL) * passes, counts.checked_items)


def ramp(correlation: float, full: float) -> float:
    """Rises from 0 to 1 at `full`, with the square: the share of variance that is in common."""
    return float(np.clip(correlation / full, 0, 1) ** 2)


def _shrink(right: FloatArray, answers: FloatArray, toward: FloatArray | float) -> FloatArray:
    return (right + _PRIOR_ANSWERS * toward) / (answers + _PRIOR_ANSWERS)


def _count(state: State) -> _Counts:
    layout, slots, block = state.layout, state.layout.slots, state.layout.block
    posterior = slots.with_gold(state.posterior)
    checked = block.answers_per_item > 1
    checked[block.known.items] = True
    on_checked = checked[block.items]
    by_label = np.bincount(slots.labels.ravel(), posterior.ravel(), slots.label_count)
    return _Counts(
        answers=block.sum_by_worker(on_checked),
        right=block.sum_by_worker(on_checked * posterior.take(layout.own)),
        items=by_label[: slots.label_count].astype(float),
        checked_items=int(checked.sum()),
    )


def _expect(state: State, log_odds: FloatArray, prior: FloatArray) -> State:
    layout = state.layout
    support = layout.slots.votes(log_odds[layout.block.workers])
    scores = support + np.log(layout.slots.spread(prior).clip(1e-30))
    return State(layout, softmax(scores.T).T.astype(state.posterior.dtype, order="C"))


def _misfit(sums: Sums, shape: Shape) -> float:
    """The worst of three chi-squared tests of the model, in standard deviations.

    They look for workers who favour a label, labels that the whole crowd confuses, and pairs of
    workers who err together.
    """
    if not len(sums.confusion):  # With so many labels, the first two cannot be made.
        return np.inf
    labels, side = len(shape.labels), matrix_side(len(shape.labels))
    # These tables are by worker, true label and label given.
    seen = sums.confusion.reshape(-1, side, side)[:, :labels, :labels]
    rows = seen.sum(axis=2, keepdims=True)
    accuracy = (np.einsum("wtt->w", seen) / rows.sum(axis=(1, 2)).clip(1e-9))[:, None, None]
    chance = np.where(np.eye(labels), accuracy, (1 - accuracy) / (labels - 1))
    excess, variance = seen - rows * chance, rows * chance * (1 - chance)

    pairs = np.triu_indices(sums.pairs.shape[-1], 1)
    shared = sums.pairs[0].sum(axis=0)[pairs]
    return max(
        _chi_squared(excess.sum(axis=1), variance.sum(axis=1)),
        _chi_squared(excess.sum(axis=0), variance.sum(axis=0)),
        _chi_squared(shared * error_correlation(sums)[pairs], shared),
    )


def _chi_squared(excess: FloatArray, variance: FloatArray) -> float:
    """Pearson's statistic as a normal deviate (Wilson and Hilferty). Thin cells count in part."""
    padded = variance + 0.5
    freedom = (variance / padded).sum()
    if freedom < 1:
        return -np.inf
    spread = 2 / (9 * freedom)
    return float((np.cbrt((excess**2 / padded).sum() / freedom) - 1 + spread) / np.sqrt(spread))
