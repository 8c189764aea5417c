"""Agreement on whole labels, by each distance that the kind supports."""

from collections.abc import Callable, Iterator
from functools import partial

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
    values = evidence.annotations.values
    sizes, items = patterns.join(sizes_and_items)
    answers, shares = patterns.sum(_count_labels)
    used = np.flatnonzero(answers)

    def disagreement(step: Callable[..., FloatArray], per_label: FloatArray) -> Disagreement:
        observed, expected = patterns.join(step, per_label)
        return Disagreement(np.zeros_like(sizes), observed, expected, items)

    def alpha(step: Callable[..., FloatArray], per_label: FloatArray) -> Estimate:
        return krippendorff_alpha(disagreement(step, per_label), sizes)

    def alpha_on_scale(positions: FloatArray) -> Estimate:
        scores = np.zeros(len(answers))
        scores[used] = _standardize(positions, answers[used])
        return alpha(
            partial(_squared_differences, variance=np.average(scores**2, weights=answers)), scores
        )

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
        yield "alpha_ordinal", alpha_on_scale(_midranks(positions, answers[used]))
        yield "alpha_interval", alpha_on_scale(positions)


def _count_labels(patterns: Patterns) -> FloatArray:
    """Two rows: for each label, its answers, and the sum over the items of its share of theirs."""
    values, shares = patterns.votes.values, patterns.shares * patterns.items[patterns.votes.groups]
    sums = [
        np.bincount(values.codes, each, len(values.labels)) for each in (patterns.answers, shares)
    ]
    return np.array(sums, dtype=float)


# Each of the next three gives two rows: each pattern's observed and expected disagreement.


def _by_similarity(patterns: Patterns, chance: FloatArray) -> FloatArray:
    """With 1 less the kind's own similarity as the distance."""
    assert patterns.agreement is not None
    by_chance = chance[patterns.votes.values.codes]
    return 1 - np.array([patterns.mean(patterns.agreement), patterns.mean(by_chance)])


def _nominal(patterns: Patterns, prevalence: FloatArray) -> FloatArray:
    """As the share of pairs of answers that differ. Chance draws labels by their prevalence."""
    codes, sizes = patterns.votes.values.codes, patterns.sizes
    observed = (sizes - patterns.mean(patterns.votes.counts)) / (sizes - 1)
    return np.array([observed, 1 - patterns.mean(prevalence[codes])])


def _squared_differences(patterns: Patterns, per_label: FloatArray, variance: float) -> FloatArray:
    """As the squared difference between two answers' scores, whose mean over all answers is 0."""
    sizes, scores = patterns.sizes, per_label[patterns.votes.values.codes]
    mean_square = patterns.mean(scores**2)
    sample_variance = (mean_square - patterns.mean(scores) ** 2).clip(0) * sizes / (sizes - 1)
    # The mean squared difference of two independent draws is the sum of their second moments.
    return np.array([2 * sample_variance, mean_square + variance])


def _midranks(positions: FloatArray, counts: FloatArray) -> FloatArray:
    """The rank of each label among all the answers, where equal positions share their mean rank."""
    _, levels = np.unique(positions, return_inverse=True)
    totals = np.bincount(levels, counts)
    return np.asarray((np.cumsum(totals) - totals / 2)[levels])


def _standardize(positions: FloatArray, counts: FloatArray) -> FloatArray:
    """The positions as z-scores."""
    # Scaled first, since the square of a wild guess could overflow.
    scaled = positions / (np.abs(positions).max() or 1)
    centered = scaled - np.average(scaled, weights=counts)
    return np.asarray(centered / (np.sqrt(np.average(centered**2, weights=counts)) or 1))
