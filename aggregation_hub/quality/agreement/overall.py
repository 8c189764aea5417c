"""Agreement on whole labels, by each distance that the kind supports."""

from collections.abc import Iterator

import numpy as np

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.quality.agreement.coefficients import (
    Disagreement,
    gwet_ac1,
    kappa,
    krippendorff_alpha,
)
from aggregation_hub.quality.agreement.patterns import Patterns
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.intervals import Estimate


def overall_measures(evidence: Evidence, patterns: Patterns) -> Iterator[tuple[str, Estimate]]:
    """The name and the value of each measure that applies. `alpha` applies to every kind."""
    values = patterns.votes.values

    def alpha(rows: Disagreement) -> Estimate:
        return krippendorff_alpha(rows, patterns.sizes)

    if values.right_or_wrong:
        yield "alpha", alpha(_nominal(patterns, patterns.answers))
    else:
        yield "alpha", alpha(_by_similarity(evidence, patterns))
        if values.one_class:
            yield "alpha_nominal", alpha(_nominal(patterns, patterns.answers))
    if values.one_class:
        rows = _nominal(patterns, patterns.shares * patterns.items[patterns.votes.groups])
        labels_used = int(np.count_nonzero(np.bincount(values.codes)))
        yield "fleiss_kappa", kappa(rows)
        yield "gwet_ac1", gwet_ac1(rows, labels_used)
    if (positions := values.positions()) is not None:
        ranks = _midranks(values.codes, positions, patterns.answers)
        yield "alpha_ordinal", alpha(_squared_differences(patterns, ranks))
        yield "alpha_interval", alpha(_squared_differences(patterns, positions))


def _by_similarity(evidence: Evidence, patterns: Patterns) -> Disagreement:
    """Disagreement with 1 less the kind's own similarity as the distance."""
    peers, sources = evidence.peers, patterns.source_votes
    vote_weights = np.zeros(len(evidence.votes))
    vote_weights[sources] = patterns.answers
    observed = 1 - patterns.mean(peers.agreement[sources])
    expected = 1 - patterns.mean(peers.chance_agreement(vote_weights)[sources])
    return _one_group(patterns, observed, expected)


def _nominal(patterns: Patterns, vote_weights: FloatArray) -> Disagreement:
    """Disagreement as the share of pairs of answers that differ. Chance draws by the weights."""
    codes, sizes = patterns.votes.values.codes, patterns.sizes
    prevalence = np.bincount(codes, vote_weights) / vote_weights.sum()
    observed = (sizes - patterns.mean(patterns.votes.counts)) / (sizes - 1)
    return _one_group(patterns, observed, expected=1 - patterns.mean(prevalence[codes]))


def _squared_differences(patterns: Patterns, positions: FloatArray) -> Disagreement:
    """Disagreement as the squared difference between two answers' positions on a scale."""
    sizes, scores = patterns.sizes, _standardize(positions, patterns.answers)
    mean_square = patterns.mean(scores**2)
    sample_variance = (mean_square - patterns.mean(scores) ** 2).clip(0) * sizes / (sizes - 1)
    overall_variance = np.average(mean_square, weights=sizes * patterns.items)
    # The mean squared difference of two independent draws is the sum of their second moments.
    return _one_group(patterns, 2 * sample_variance, expected=mean_square + overall_variance)


def _midranks(codes: IntArray, positions: FloatArray, counts: FloatArray) -> FloatArray:
    """The rank of each vote among all the answers, where equal positions share their mean rank."""
    position_of_label = np.zeros(codes.max() + 1)
    position_of_label[codes] = positions
    _, level_of_label = np.unique(position_of_label, return_inverse=True)
    levels = level_of_label[codes]
    totals = np.bincount(levels, counts)
    return np.asarray((np.cumsum(totals) - totals / 2)[levels])


def _standardize(positions: FloatArray, counts: FloatArray) -> FloatArray:
    """The positions as z-scores."""
    # Scaled first, since the square of a wild guess could overflow.
    scaled = positions / (np.abs(positions).max() or 1)
    centered = scaled - np.average(scaled, weights=counts)
    return np.asarray(centered / (np.sqrt(np.average(centered**2, weights=counts)) or 1))


def _one_group(patterns: Patterns, observed: FloatArray, expected: FloatArray) -> Disagreement:
    return Disagreement(np.zeros_like(patterns.sizes), observed, expected, patterns.items)
