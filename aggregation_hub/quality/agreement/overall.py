"""Agreement on whole labels, by each distance that the kind supports."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.execution import Parts
from aggregation_hub.quality.agreement.coefficients import (
    Disagreement,
    gwet_ac1,
    kappa,
    krippendorff_alpha,
)
from aggregation_hub.quality.agreement.patterns import Patterns, sizes_and_items
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import Estimate


def overall_measures(
    evidence: Evidence, patterns: Parts[Patterns]
) -> Iterator[tuple[str, Estimate]]:
    """The name and the value of each measure that applies. `alpha` applies to every kind."""
    values = evidence.pool
    sizes, items = patterns.join(sizes_and_items)
    answers, shares = patterns.sum(_count_labels, len(values.labels))
    used = np.flatnonzero(answers)

    def disagreement(step: Callable[..., FloatArray], *arguments: object) -> Disagreement:
        observed, expected = patterns.join(step, *arguments)
        return Disagreement(np.zeros_like(sizes), observed, expected, items)

    def alpha(step: Callable[..., FloatArray], *arguments: object) -> Estimate:
        return krippendorff_alpha(disagreement(step, *arguments), sizes)

    def alpha_on_scale(positions: Callable[[Patterns], FloatArray]) -> Estimate:
        return alpha(_squared_differences, _Scale.of(patterns, positions, answers.sum()))

    if values.right_or_wrong:
        yield "alpha", alpha(_nominal, answers / answers.sum())
    else:
        yield "alpha", alpha(_by_similarity, evidence.chance.agreement(answers))
        if values.one_class:
            yield "alpha_nominal", alpha(_nominal, answers / answers.sum())
    if values.one_class:
        rows = disagreement(_nominal, shares / shares.sum())
        yield "fleiss_kappa", kappa(rows)
        yield "gwet_ac1", gwet_ac1(rows, len(used))
    if (positions := values.with_codes(used).positions()) is not None:
        ranks = np.zeros(len(answers))
        ranks[used] = _midranks(positions, answers[used])
        yield "alpha_ordinal", alpha_on_scale(partial(_ranks, per_label=ranks))
        yield "alpha_interval", alpha_on_scale(_positions)


def _count_labels(patterns: Patterns, pool_size: int) -> FloatArray:
    """Two rows: for each label, its answers, and the sum over the items of its share of theirs."""
    shares = patterns.shares * patterns.items[patterns.votes.groups]
    sums = [
        np.bincount(patterns.pooled_votes, each, pool_size) for each in (patterns.answers, shares)
    ]
    return np.array(sums, dtype=float)


class _Scale(NamedTuple):
    """Turns the votes' positions into z-scores."""

    positions: Callable[[Patterns], FloatArray]
    unit: float = 1
    """Positions are divided by this first, since the square of a wild guess could overflow."""
    mean: float = 0
    deviation: float = 1
    variance: float = 0
    """Of the scores: 1, or 0 if all the answers are the same."""

    @classmethod
    def of(
        cls, patterns: Parts[Patterns], positions: Callable[[Patterns], FloatArray], answers: float
    ) -> Self:
        scale = cls(positions, unit=max(patterns.collect(_largest, positions)) or 1)
        scale = scale._replace(mean=patterns.sum(_sum_of_powers, scale, 1) / answers)
        deviation = (patterns.sum(_sum_of_powers, scale, 2) / answers) ** 0.5
        return scale._replace(deviation=deviation or 1, variance=float(deviation > 0))

    def scores(self, patterns: Patterns) -> FloatArray:
        return (self.positions(patterns) / self.unit - self.mean) / self.deviation


def _largest(patterns: Patterns, positions: Callable[[Patterns], FloatArray]) -> float:
    return float(np.abs(positions(patterns)).max(initial=0))


def _sum_of_powers(patterns: Patterns, scale: _Scale, power: int) -> float:
    return float(scale.scores(patterns) ** power @ patterns.answers)


def _positions(patterns: Patterns) -> FloatArray:
    positions = patterns.votes.values.positions()
    assert positions is not None
    return positions


def _ranks(patterns: Patterns, per_label: FloatArray) -> FloatArray:
    return per_label[patterns.pooled_votes]


# Each of the next three gives two rows: each pattern's observed and expected disagreement.


def _by_similarity(patterns: Patterns, chance: FloatArray) -> FloatArray:
    """With 1 less the kind's own similarity as the distance."""
    assert patterns.agreement is not None
    by_chance = chance[patterns.pooled_votes]
    return 1 - np.array([patterns.mean(patterns.agreement), patterns.mean(by_chance)])


def _nominal(patterns: Patterns, prevalence: FloatArray) -> FloatArray:
    """As the share of pairs of answers that differ. Chance draws labels by their prevalence."""
    codes, sizes = patterns.votes.values.codes, patterns.sizes
    observed = (sizes - patterns.mean(patterns.votes.counts)) / (sizes - 1)
    return np.array([observed, 1 - patterns.mean(prevalence[codes])])


def _squared_differences(patterns: Patterns, scale: _Scale) -> FloatArray:
    """As the squared difference between two answers' scores, whose mean over all answers is 0."""
    sizes, scores = patterns.sizes, scale.scores(patterns)
    mean_square = patterns.mean(scores**2)
    sample_variance = (mean_square - patterns.mean(scores) ** 2).clip(0) * sizes / (sizes - 1)
    # The mean squared difference of two independent draws is the sum of their second moments.
    return np.array([2 * sample_variance, mean_square + scale.variance])


def _midranks(positions: FloatArray, counts: FloatArray) -> FloatArray:
    """The rank of each label among all the answers, where equal positions share their mean rank."""
    _, levels = np.unique(positions, return_inverse=True)
    totals = np.bincount(levels, counts)
    return np.asarray((np.cumsum(totals) - totals / 2)[levels])
