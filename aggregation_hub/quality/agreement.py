"""How far the workers agree beyond chance, over the items that have at least two answers.

Krippendorff's alpha weighs every answer alike, and Fleiss' kappa every item. Gwet's AC1 differs in
its idea of chance, and stays high where one label dominates.
"""

from collections.abc import Iterator
from typing import TypeAlias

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


def agreement_table(peers: Peers, classes: Classes) -> pd.DataFrame:
    """A row per measure, with an empty `label`, and then a row per label and measure."""
    sizes = peers.annotations.answers_per_item
    if not (shared := int((sizes > 1).sum())):
        return pd.DataFrame(columns=_COLUMNS)
    overall = [
        pd.DataFrame({"measure": measure, "label": "", **estimate._asdict(), "items": shared})
        for measure, estimate in _overall(peers)
    ]
    return pd.concat([*overall, *_by_label(peers, classes)], ignore_index=True)


def _overall(peers: Peers) -> _Measures:
    votes, sizes = peers.votes, peers.annotations.answers_per_item
    shared = np.flatnonzero(sizes > 1)
    counts = np.where(sizes[votes.groups] > 1, votes.counts, 0.0)
    shares = counts / sizes[votes.groups]
    sizes, groups, once = sizes[shared], np.zeros_like(shared), np.ones_like(shared)

    def mean(per_vote: FloatArray) -> FloatArray:
        return votes.sum_by_group(shares * per_vote)[shared]

    def unlike(weights: FloatArray) -> FloatArray:
        codes = votes.values.codes
        return 1 - mean((np.bincount(codes, weights) / weights.sum())[codes])

    if not isinstance(votes.values, Choices):
        observed, expected = 1 - mean(peers.agreement), 1 - mean(peers.chance(counts))
        yield "alpha", _alpha(groups, observed, expected, once, sizes)
    if votes.values.kind in ONE_CLASS_KINDS:
        observed = (sizes - mean(counts)) / (sizes - 1)
        labels = int(np.count_nonzero(np.bincount(votes.values.codes, counts)))
        name = "alpha" if isinstance(votes.values, Choices) else "alpha_nominal"
        yield name, _alpha(groups, observed, unlike(counts), once, sizes)
        yield from _by_items(groups, observed, unlike(shares), once, labels)
    if isinstance(votes.values, Numbers):
        for name, places in _places(votes, counts):
            squares = mean(places**2)
            observed = 2 * (squares - mean(places) ** 2).clip(0) * sizes / (sizes - 1)
            expected = squares + np.average(squares, weights=sizes)
            yield name, _alpha(groups, observed, expected, once, sizes)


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


def _by_label(peers: Peers, classes: Classes) -> Iterator[pd.DataFrame]:
    """Each class against the rest: do the workers agree on whether an item has it?"""
    codes, groups, given, sizes, repeats = _splits(peers, classes)
    if not len(codes):
        return
    share = given / sizes
    observed = 2 * share * (sizes - given) / (sizes - 1)

    def unlike(weights: IntArray) -> FloatArray:
        overall = ratio(np.bincount(groups, weights * share), np.bincount(groups, weights))[groups]
        return np.asarray(share * (1 - overall) + (1 - share) * overall)

    items = np.bincount(groups, repeats * (given > 0)).astype(int)
    names = [classes.names[code] for code in codes]
    for measure, estimate in (
        ("alpha", _alpha(groups, observed, unlike(repeats * sizes), repeats, sizes)),
        *_by_items(groups, observed, unlike(repeats), repeats, 2),
    ):
        yield pd.DataFrame(
            {"measure": measure, "label": names, **estimate._asdict(), "items": items}
        )


def _splits(peers: Peers, classes: Classes) -> tuple[IntArray, ...]:
    """The most used classes, then rows of: class, answers that give it, all answers, such items."""
    votes, sizes = peers.votes, peers.annotations.answers_per_item
    by_item = scipy.sparse.csr_array((votes.counts, np.arange(len(votes)), votes.starts))
    given = (by_item[sizes > 1] @ classes.in_rows(votes.values)).tocsc()
    used = np.diff(given.indptr)
    codes = np.sort(np.argsort(-used, kind="stable")[: min(_MAX_LABELS, np.count_nonzero(used))])
    given = given[:, codes].tocoo()
    totals = np.bincount(sizes[sizes > 1])
    distinct = np.flatnonzero(totals)
    size_codes = (np.cumsum(totals > 0) - 1)[sizes[sizes > 1]]

    cells = given.col.astype(np.int64) * len(distinct) + size_codes[given.row]
    splits, repeats = np.unique(cells * len(totals) + given.data, return_counts=True)
    without = np.tile(totals[distinct], len(codes))
    without -= np.bincount(cells, minlength=len(without))
    splits = np.concatenate([splits, np.arange(len(without)) * len(totals)])
    cells, counts = np.divmod(splits, len(totals))
    groups, size_codes = np.divmod(cells, len(distinct))
    return codes, groups, counts, distinct[size_codes], np.concatenate([repeats, without])
