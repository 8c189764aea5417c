"""The methods for rankings, which both score each name by its duels with the others."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from aggregation_hub import (
    TIE_TOLERANCE,
    Aggregator,
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    FloatArray,
    InputError,
)
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.numerics.agreement import confirm
from aggregation_hub_plugins.ranking.kind import (
    MOST_NAMES,
    UNSORTED,
    Ranking,
    Rankings,
    buckets_of,
    names_in,
    preferences,
)

_Points: TypeAlias = Callable[[FloatArray], FloatArray]
"""Gives the points for a duel from the lead in it, in votes."""

_PRIOR_ANSWERS = 10
"""Each worker starts with this many answers that agree with the others as the crowd's do."""
_SHARPNESS = 3
"""A worker whose agreement is 0.23 above the usual has two votes."""
_CLEAR_LEAD = 2
"""A lead of this many votes earns three quarters of the points for a duel."""
_MOST_DUELS = 2_000_000_000
"""On one item: its answers times the square of its names. So many take some twenty seconds."""
_SCORE_DECIMALS = 9
"""Scores are rounded to this many, so that the order of a sum never breaks a tie."""


class Majority(Aggregator[Rankings], Itemwise):
    """Borda's count: orders the names by their mean place.

    With buckets, each name goes to its most frequent one. Names with equal scores are in
    alphabetical order, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(
        self, annotations: Annotations[Rankings], context: Context
    ) -> Consensus[Rankings]:
        return _rank_items(annotations, np.ones(annotations.worker_count), lambda lead: lead)


class Auto(BlockwiseAggregator[Rankings]):
    """Orders the names by their chances of winning their duels with the others.

    A clear win counts no more than a very clear one, so one worker who puts a name far from its
    place cannot drag it along. A worker's weight grows with their agreement with the others.
    """

    name = "auto"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Rankings]], context: Context
    ) -> Blocks[Consensus[Rankings]]:
        weights = _weigh_workers(blocks.sum(_sum_agreement))
        return confirm(blocks, blocks.map(_rank_items, weights, _squashed))


class _Agreement(NamedTuple):
    """For each worker, the sum over the answers whose agreement is measured, and their number."""

    total: FloatArray
    measured: FloatArray


class _Ranked(NamedTuple):
    ranking: Ranking
    tied: bool


def _squashed(leads: FloatArray) -> FloatArray:
    return np.tanh(leads / _CLEAR_LEAD)


def _rank_items(
    annotations: Annotations[Rankings], weights: FloatArray, points: _Points
) -> Consensus[Rankings]:
    """Each item's ranking. The confidence is its answers' mean similarity to it."""
    answers, votes = list(annotations.values), weights[annotations.workers]
    ranked = [
        _rank(answers[start:stop], votes[start:stop], points)
        for start, stop in pairwise(annotations.offsets.tolist())
    ]
    values = Rankings.of(each.ranking for each in ranked)
    similarity = annotations.values.similarity(values.take(annotations.items))
    agreement = annotations.sum_by_item(similarity) / annotations.answers_per_item
    return Consensus(values, agreement, np.array([each.tied for each in ranked]), weights)


def _rank(answers: Sequence[Ranking], votes: FloatArray, points: _Points) -> _Ranked:
    names = _names(answers)
    leads = np.zeros((len(names), len(names)))
    for answer, vote in zip(answers, votes, strict=True):
        leads += vote * preferences(answer, names)
    buckets, tied = _sort_into_buckets(answers, votes, names)
    ranking = []
    for bucket, members in sorted(buckets.items()):
        scores = points(leads[np.ix_(members, members)]).sum(axis=1).round(_SCORE_DECIMALS)
        tied |= bucket != UNSORTED and len(set(scores.tolist())) < len(members)
        order = np.argsort(-scores, kind="stable")
        ranking.append((bucket, tuple(names[members[place]] for place in order)))
    return _Ranked(tuple(ranking), tied)


def _sort_into_buckets(
    answers: Sequence[Ranking], votes: FloatArray, names: Sequence[str]
) -> tuple[dict[str, list[int]], bool]:
    """The positions of the names whose heaviest bucket each is, and whether any name was tied."""
    tallies: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for answer, vote in zip(answers, votes.tolist(), strict=True):
        for name, bucket in buckets_of(answer).items():
            tallies[name][bucket] += vote
    buckets, tied = defaultdict(list), False
    for position, name in enumerate(names):
        most = max(tallies[name].values())
        leaders = [
            bucket for bucket, tally in tallies[name].items() if tally >= most - TIE_TOLERANCE
        ]
        buckets[min(leaders)].append(position)
        tied |= len(leaders) > 1
    return buckets, tied


def _weigh_workers(agreement: _Agreement) -> FloatArray:
    """For each worker, their number of votes: 1 if they agree with the others as well as usual."""
    usual = agreement.total.sum() / max(agreement.measured.sum(), 1)
    excess = agreement.total - usual * agreement.measured
    return np.asarray(np.exp(_SHARPNESS * excess / (agreement.measured + _PRIOR_ANSWERS)))


def _sum_agreement(annotations: Annotations[Rankings]) -> _Agreement:
    """Agreement is the correlation of an answer's order with the others' or with a known truth."""
    answers = list(annotations.values)
    agreement = np.full(len(annotations), np.nan)
    for start, stop in pairwise(annotations.offsets.tolist()):
        if stop - start > 1:
            agreement[start:stop] = _agreement_with_others(answers[start:stop])
    for item, truth in zip(annotations.known.items, annotations.known.values, strict=True):
        for row in range(*annotations.offsets[item : item + 2]):
            agreement[row] = _agreement_with_others([answers[row], truth])[0]
    by_worker = annotations.sum_by_worker
    return _Agreement(by_worker(np.nan_to_num(agreement)), by_worker(~np.isnan(agreement)))


def _agreement_with_others(answers: Sequence[Ranking]) -> list[float]:
    names = _names(answers)
    total = np.zeros((len(names), len(names)), dtype=np.int32)
    for answer in answers:
        total += preferences(answer, names)
    pairs = max(len(names) * (len(names) - 1), 1)
    orders = (preferences(answer, names) for answer in answers)
    return [float((order * (total - order)).sum()) / pairs / (len(answers) - 1) for order in orders]


def _names(answers: Sequence[Ranking]) -> list[str]:
    names = sorted({name for answer in answers for name in names_in(answer)})
    if len(names) > MOST_NAMES:
        raise InputError(f"an item ranks {len(names):,} names, and the limit is {MOST_NAMES:,}.")
    if len(answers) * len(names) ** 2 > _MOST_DUELS:
        raise InputError(
            f"an item has {len(answers):,} rankings of {len(names):,} names in all, and the limit "
            f"for so many names is {_MOST_DUELS // len(names) ** 2:,}. Split it into several items."
        )
    return names
