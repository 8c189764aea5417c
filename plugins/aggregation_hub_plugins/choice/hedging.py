"""Hedges the network's posterior with the vote, and with EBCC where workers err together.

The network overrules a majority when it trusts the minority more. That rests on telling bias from
uneven classes, which the answers cannot do once errors are shared: a bloc of lenient workers looks
just like a few sharp-eyed ones. So the more the errors are correlated, the less the network counts.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub import Blocks, FloatArray
from aggregation_hub_plugins.choice.deepagg_plus.layout import Layout
from aggregation_hub_plugins.choice.deepagg_plus.prediction import TIE_TOLERANCE_32_BITS
from aggregation_hub_plugins.choice.deepagg_plus.refinement import State
from aggregation_hub_plugins.choice.independence import ASSUMED_ACCURACY, Textbook, ramp

_RING = 0.5
"""A majority is taken for a ring if it is this much more correlated than those who overrule it."""
_CLEAR_KAPPA = 0.4
"""Workers who agree this far beyond chance can be judged even on few items."""
_PRIOR_ANSWERS = 5
"""Uncorrelated answers added to each mean, so that a few contested items decide nothing."""


class Design(NamedTuple):
    """How far to hedge. `benchmarks/designs.py` compares these values with others."""

    vote_share: float = 0.25
    """The vote's part in every posterior. The network overrules it only when it is fairly sure."""
    dependent: float = 0.22
    """Where answers are this correlated with another's, the second opinion replaces the network."""
    few_items: float = 70
    """With this many checked items, workers who agree little are half left to the vote."""


class Dependence(NamedTuple):
    """Each is the mean of some answers' strongest error correlations with another answer."""

    everywhere: float
    overruling: float
    """Where the network overrules the vote, of the answers on its side."""
    overruled: float
    """On those items, of the other answers."""


class _Echoes(NamedTuple):
    """For each mean of `Dependence`, the sum and the number of its terms."""

    everywhere: FloatArray
    overruling: FloatArray
    overruled: FloatArray


def measure_dependence(states: Blocks[State], correlation: FloatArray) -> Dependence:
    """How far the workers err together, given the correlation of each two regulars' errors."""
    sums = states.sum(_echoes, correlation)
    return Dependence(*(total / (count + _PRIOR_ANSWERS) for total, count in sums))


def caution(dependence: Dependence, design: Design) -> float:
    """The share of the network's part that shared errors call into doubt, from 0 to 1."""
    # Copiers whom the network has already seen through are no reason to doubt it.
    seen_through = ramp(dependence.overruled - dependence.overruling, _RING)
    return ramp(dependence.everywhere, design.dependent) * (1 - seen_through)


def hedge(
    states: Blocks[State], dependence: Dependence, textbook: Textbook, kappa: float, design: Design
) -> Blocks[State]:
    """A mixture of the network's posterior, the second opinion, the vote and the textbook's."""
    checked = textbook.checked_items
    fewness = design.few_items / (design.few_items + checked) if design.few_items else 0.0
    ignorance = fewness * (1 - ramp(kappa, _CLEAR_KAPPA))
    return states.zip(textbook.states).map(
        _mix, caution(dependence, design), design.vote_share, ignorance, textbook.credence
    )


def _mix(
    both: tuple[State, State], caution: float, vote_share: float, ignorance: float, credence: float
) -> State:
    (layout, network), (_, by_textbook) = both
    cautious = layout.opinion if layout.opinion.any() else (network + layout.shares) / 2
    posterior = network
    for other, share in (
        (cautious, caution),
        (layout.shares, vote_share),
        (_doubted_vote(layout), ignorance),
        (by_textbook, credence),
    ):
        posterior = (1 - share) * posterior + share * other
    return State(layout, posterior)


def _doubted_vote(layout: Layout) -> FloatArray:
    """The shares of the votes, less a doubt that goes evenly to the labels that were not given.

    A lone answer keeps the assumed accuracy, and the doubt falls as in Laplace's rule.
    """
    count = layout.slots.label_count
    doubt = 2 * (1 - ASSUMED_ACCURACY) / (layout.block.answers_per_item + 1)
    labels_in_slot = count * layout.slots.spread(np.full(count, 1 / count))
    elsewhere = (labels_in_slot - layout.shares) / (count - 1)
    return np.asarray((1 - doubt) * layout.shares + doubt * elsewhere, layout.shares.dtype)


def _echoes(state: State, correlation: FloatArray) -> _Echoes:
    layout, posterior = state
    items = layout.block.items
    strongest = _strongest_correlation(layout, correlation)
    leads = posterior >= posterior.max(axis=0) - TIE_TOLERANCE_32_BITS
    overrules = ((leads * layout.shares).max(axis=0) < layout.shares.max(axis=0))[items]
    backs = leads.take(layout.own)
    groups = (strongest, strongest[overrules & backs], strongest[overrules & ~backs])
    return _Echoes(*(np.array([group.sum(dtype=float), len(group)]) for group in groups))


def _strongest_correlation(layout: Layout, correlation: FloatArray) -> FloatArray:
    """For each answer, its worker's highest error correlation with another regular on the item."""
    strongest = np.zeros(len(layout.block))
    rows, seats = layout.regular_at
    if len(rows):
        present = np.zeros((layout.regular_count, rows[-1] + 1), bool)
        present[seats, rows] = True
        with_each = correlation.take(seats, axis=1) * present.take(rows, axis=1)
        strongest[layout.regular] = with_each.max(axis=0)
    return strongest
