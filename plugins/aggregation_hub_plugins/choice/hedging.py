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

_VOTE_SHARE = 0.25
"""The vote's part in every posterior. The network overrules it only when it is fairly sure."""
_MOST_CAUTION = 2 / 3
"""The most of the network's part that can go to the second opinion."""
_DEPENDENT = 0.25
"""Caution is at its most where answers are, in the mean, this correlated with another's."""
_RING = 0.5
"""A majority is taken for a ring if it is this much more correlated than those who overrule it."""
_PRIOR_ANSWERS = 5
"""Uncorrelated answers added to each mean, so that a few contested items decide nothing."""


class _Echoes(NamedTuple):
    """Each is a sum of answers' strongest error correlations with another, and their number."""

    everywhere: FloatArray
    overruling: FloatArray
    """Where the network overrules the vote, of the answers on its side."""
    overruled: FloatArray
    """On those items, of the other answers."""


def caution(states: Blocks[State], correlation: FloatArray) -> float:
    """The share of the network's part that shared errors call into doubt, from 0 to 2/3."""
    everywhere, overruling, overruled = (
        total / (count + _PRIOR_ANSWERS) for total, count in states.sum(_echoes, correlation)
    )
    # Copiers whom the network has already seen through are no reason to doubt it.
    seen_through = _ramp(overruled - overruling, _RING)
    return _MOST_CAUTION * _ramp(everywhere, _DEPENDENT) * (1 - seen_through)


def hedge(state: State, caution: float) -> State:
    """A mixture of the network's posterior, the second opinion and the shares of the votes."""
    layout, posterior = state
    cautious = layout.opinion if layout.opinion.any() else (posterior + layout.shares) / 2
    modelled = (1 - caution) * posterior + caution * cautious
    return State(layout, (1 - _VOTE_SHARE) * modelled + _VOTE_SHARE * layout.shares)


def _ramp(correlation: float, full: float) -> float:
    """Rises from 0 to 1 at `full`, with the square: the share of variance that two errors share."""
    return float(np.clip(correlation / full, 0, 1) ** 2)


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
