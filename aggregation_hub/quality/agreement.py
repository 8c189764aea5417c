"""How far the workers agree beyond chance, over the items that have at least two answers.

Krippendorff's alpha weighs every answer alike, and Fleiss' kappa every item. Gwet's AC1 differs in
its idea of chance, and stays high where one label dominates.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import scipy

from aggregation_hub.arrays import FloatArray, IntArray
from aggregation_hub.kinds import Choices, Numbers
from aggregation_hub.quality.classes import ONE_CLASS_KINDS, Classes
from aggregation_hub.quality.intervals import Estimate, beyond_chance, ratio
from aggregation_hub.quality.peers import Peers
from aggregation_hub.quality.votes import Votes

_COLUMNS = ["measure", "label", "value", "low", "high", "items"]
_MAX_LABELS = 1000

_Measures: TypeAlias = Iterator[tuple[str, Estimate]]


class _Patterns(NamedTuple):
    """Items with the same votes count alike, so one item stands for all of them."""

    votes: Votes
    """Grouped by pattern."""
    rows: IntArray
    """For each of `votes`, its place among the whole question's."""
    sizes: IntArray
    repeats: IntArray


def agreement_table(peers: Peers, classes: Classes) -> pd.DataFrame:
    """A row per measure, with an empty `label`, and then a row per label and measure."""
    if not (shared := int((peers.annotations.answers_per_item > 1).sum())):
        return pd.DataFrame(columns=_COLUMNS)
    patterns = _patterns(peers)
    parts = [
        *(([name], [""], *estimate, [shared]) for name, estimate in _overall(peers, patterns)),
        *_by_label(patterns, classes),
    ]
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def _patterns(peers: Peers) -> _Patterns:
    votes, sizes = peers.votes, peers.annotations.answers_per_item
    shared = np.flatnonzero(sizes > 1)
    hashes = pd.util.hash_array(np.arange(1, len(votes.values.labels) + 1)).view(np.int64)
    sums = np.add.reduceat(hashes[votes.values.codes] * votes.counts, votes.starts[:-1])
    positions, _ = pd.factorize(sums[shared])
    items = shared[np.diff(np.maximum.accumulate(positions), prepend=-1) > 0]
    lengths = votes.starts[items + 1] - votes.starts[items]
    groups = np.repeat(np.arange(len(items)), lengths)
    rows = np.arange(len(groups)) + (votes.starts[items + 1] - np.cumsum(lengths))[groups]
    distinct = Votes(groups, votes.values.take(rows), votes.counts[rows], np.arange(len(rows)))
    return _Patterns(distinct, rows, sizes[items], np.bincount(positions))


def _overall(peers: Peers, patterns: _Patterns) -> _Measures:
    votes, rows, sizes, repeats = patterns
    shares, groups = votes.counts / sizes[votes.groups], np.zeros_like(sizes)
    answers = votes.counts * repeats[votes.groups].astype(float)

    def mean(per_vote: FloatArray | IntArray) -> FloatArray:
        return votes.sum_by_group(shares * per_vote)

    def unlike(weights: FloatArray) -> FloatArray:
        codes = votes.values.codes
        return 1 - mean((np.bincount(codes, weights) / weights.sum())[codes])

    if not isinstance(votes.values, Choices):
        chance = peers.chance(np.asarray(np.bincount(rows, answers, len(peers.votes)), float))
        observed, expected = 1 - mean(peers.agreement[rows]), 1 - mean(chance[rows])
        yield "alpha", _alpha(groups, observed, expected, repeats, sizes)
    if votes.values.kind in ONE_CLASS_KINDS:
        observed = (sizes - mean(votes.counts)) / (sizes - 1)
        labels = int(np.count_nonzero(np.bincount(votes.values.codes)))
        name = "alpha" if isinstance(votes.values, Choices) else "alpha_nominal"
        yield name, _alpha(groups, observed, unlike(answers), repeats, sizes)
        expected = unlike(shares * repeats[votes.groups])
        yield from _by_items(groups, observed, expected, repeats, labels)
    if isinstance(votes.values, Numbers):
        for name, places in _places(votes, answers):
            squares = mean(places**2)
            observed = 2 * (squares - mean(places) ** 2).clip(0) * sizes / (sizes - 1)
            expected = squares + np.average(squares, weights=sizes * repeats)
            yield name, _alpha(groups, observed, expected, repeats, sizes)


def _places(votes: Votes, counts: FloatArray) -> Iterator[tuple[str, FloatArray]]:
    """Where each vote lies on an ordinal and on an interval scale, with a mean of 0."""
    assert isinstance(votes.values, Numbers)
    totals = np.bincount(votes.values.codes, counts)
    midranks = (np.cumsum(totals) - totals / 2)[votes.values.codes]
    for name, places in (("alpha_ordinal", midranks), ("alpha_interval", votes.values.numbers)):
        # Scaled first, since the square of a wild guess could overflow.
        places = places / (np.abs(places).max() or 1)
        places = places - np.average(places, weights=counts)
        yield name, places / (np.sqrt(np.average(places**2, weights=counts)) or 1)


def _alpha(
    groups: IntArray, observed: FloatArray, expected: FloatArray, repeats: IntArray, sizes: IntArray
) -> Estimate:
    # Krippendorff's chance draws two answers without replacement.
    answers = np.bincount(groups, repeats * sizes)[groups]
    return beyond_chance(groups, observed, expected * answers / (answers - 1), repeats, sizes)


def _by_items(
    groups: IntArray, observed: FloatArray, expected: FloatArray, repeats: IntArray, labels: int
) -> _Measures:
    yield "fleiss_kappa", beyond_chance(groups, observed, expected, repeats)
    yield "gwet_ac1", beyond_chance(groups, observed, 1 - expected / max(labels - 1, 1), repeats)


def _by_label(patterns: _Patterns, classes: Classes) -> Iterator[tuple[Any, ...]]:
    """Each class against the rest: do the workers agree on whether an item has it?"""
    codes, groups, given, sizes, repeats = _splits(patterns, classes)
    if not len(codes):
        return
    share = given / sizes
    observed = 2 * share * (sizes - given) / (sizes - 1)

    def unlike(weights: IntArray) -> FloatArray:
        overall = ratio(np.bincount(groups, weights * share), np.bincount(groups, weights))[groups]
        return np.asarray(share * (1 - overall) + (1 - share) * overall)

    items = np.bincount(groups, repeats * (given > 0)).astype(int)
    names = np.array(classes.names, dtype=object)[codes]
    for measure, estimate in (
        ("alpha", _alpha(groups, observed, unlike(repeats * sizes), repeats, sizes)),
        *_by_items(groups, observed, unlike(repeats), repeats, 2),
    ):
        yield [measure] * len(names), names, *estimate, items


def _splits(patterns: _Patterns, classes: Classes) -> tuple[IntArray, ...]:
    """The most used classes, then rows of: class, answers that give it, all answers, such items."""
    votes, _, sizes, repeats = patterns
    by_pattern = scipy.sparse.csr_array((votes.counts, np.arange(len(votes)), votes.starts))
    given = (by_pattern @ classes.in_rows(votes.values)).tocoo()
    used = np.bincount(given.col, repeats[given.row])
    codes = np.sort(np.argsort(-used, kind="stable")[: min(_MAX_LABELS, np.count_nonzero(used))])
    distinct, size_codes = np.unique(sizes, return_inverse=True)
    kept = np.isin(given.col, codes)
    rows, width = given.row[kept], distinct[-1] + 1

    cells = np.searchsorted(codes, given.col[kept]) * len(distinct) + size_codes[rows]
    positions, splits = pd.factorize(cells * width + given.data[kept])
    without = np.tile(np.bincount(size_codes, repeats), len(codes))
    without -= np.bincount(cells, repeats[rows], len(without))
    items = np.concatenate([np.bincount(positions, repeats[rows]), without]).astype(np.int64)
    cells, counts = np.divmod(np.concatenate([splits, np.arange(len(without)) * width]), width)
    groups, size_codes = np.divmod(cells, len(distinct))
    return codes, groups, counts, distinct[size_codes], items
