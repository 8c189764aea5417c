"""What the answers on a pair, and the fact that it was judged at all, say about its members."""

from typing import NamedTuple

import numpy as np
import scipy

from aggregation_hub import Annotations, BoolArray, FloatArray, Pairs, Similarities

_PRIOR_ANSWERS = 5.0
"""A worker starts with this many answers at the crowd's accuracy, and the crowd at the next."""
_PRIOR_ACCURACY = 0.75
"""Halfway from guessing to perfect."""
_DECEPTIVE_PAIRS = 0.002
"""The share of pairs assumed to deceive every worker. It caps a pair's odds at 500 to 1."""
_GOLD_LOG_ODDS = 1e4
"""Outweighs over a thousand judged pairs, yet is finite so that gold can contradict itself."""
_SAMPLED_PATHS = 20_000
"""Estimates a share with a standard error under 0.004."""
_MAX_JUDGED_SHARE = 0.9
"""Of alike pairs. At 1, a single unjudged pair would forbid a group."""
_MIN_MATCHING_SHARE = 0.5
"""A lower share means over three matches a member, too many for the matching of two lists."""


class Selection(NamedTuple):
    """The log-odds that a pair is alike, from whether it was chosen to be judged."""

    judged: float
    unjudged: float


def weigh_answers(annotations: Annotations[Similarities], alike: FloatArray) -> FloatArray:
    """Each pair's log-odds of being alike, under the error rates that the chances `alike` imply."""
    said = annotations.values.alike
    if_alike = _likelihoods(annotations, alike, right=said)
    if_unlike = _likelihoods(annotations, 1 - alike, right=~said)
    log_odds = annotations.sum_by_item(np.log(if_alike / if_unlike))
    doubt = np.log(_DECEPTIVE_PAIRS)
    log_odds = np.logaddexp(log_odds, doubt) - np.logaddexp(log_odds + doubt, 0)
    gold = annotations.known
    log_odds[gold.items] = np.where(gold.values.alike, _GOLD_LOG_ODDS, -_GOLD_LOG_ODDS)
    # The last digits depend on the order of the workers, and the search must not.
    return np.asarray(log_odds.round(8))


def weigh_selection(pairs: Pairs, alike: BoolArray, random: np.random.Generator) -> Selection:
    """What being judged, or not, says about a pair.

    It is nothing if pairs were picked at random. If likely matches were picked, a pair that was
    left out is less likely to be alike.
    """
    members = len(pairs.member_ids)
    of_all = len(pairs.left) / (members * (members - 1) / 2)
    of_alike = _share_judged_if_alike(pairs, alike, random)
    if not of_alike:
        of_alike = _share_judged_if_matching(pairs, alike)
    of_alike = min(of_alike, _MAX_JUDGED_SHARE)
    if of_alike <= of_all:
        return Selection(0.0, 0.0)
    unjudged = float(np.log((1 - of_alike) / (1 - of_all)))
    # Within a true group the two cancel, so that it is not split for being large.
    return Selection(-unjudged * (1 - of_alike) / of_alike, unjudged)


def _likelihoods(
    annotations: Annotations[Similarities], chances: FloatArray, right: BoolArray
) -> FloatArray:
    """The likelihood of each answer, supposing that its pair is in one class: alike, or unlike.

    `chances` is each pair's chance of being in that class, and `right` the answers that say so.
    """
    counted = chances[annotations.items]
    hits, tries = annotations.sum_by_worker(counted * right), annotations.sum_by_worker(counted)
    crowd = (hits.sum() + _PRIOR_ANSWERS * _PRIOR_ACCURACY) / (tries.sum() + _PRIOR_ANSWERS)
    accuracy = ((hits + _PRIOR_ANSWERS * crowd) / (tries + _PRIOR_ANSWERS))[annotations.workers]
    return np.asarray(np.where(right, accuracy, 1 - accuracy))


def _share_judged_if_alike(pairs: Pairs, alike: BoolArray, random: np.random.Generator) -> float:
    """How often two members that are both alike to a third were themselves compared.

    Counting the judged pairs inside found groups would not do: the search favours such groups.
    """
    if not alike.any():
        return 0.0
    links = _both_ways(pairs.take(alike))
    # A path is a random link from a middle member, and a second one from the same member.
    first = random.integers(links.nnz, size=_SAMPLED_PATHS)
    middle = np.searchsorted(links.indptr, first, side="right") - 1
    second = random.integers(links.indptr[middle], links.indptr[middle + 1])
    if not (paths := first != second).any():
        return 0.0
    ends = links.indices[first[paths]], links.indices[second[paths]]
    return float(np.mean(_both_ways(pairs)[ends] > 0))


def _share_judged_if_matching(pairs: Pairs, alike: BoolArray) -> float:
    """The share judged among the pairs of a member and its matches, where two lists were matched.

    There, two members that are alike to a third are on one list, and so were never compared. Their
    matches must be few: comparing everything with a few samples also makes two lists.
    """
    matches = np.diff(_both_ways(pairs.take(alike)).indptr).astype(float)
    share = float(matches.sum() / max((matches * (matches + 1) / 2).sum(), 1))
    return share if share >= _MIN_MATCHING_SHARE and _joins_two_lists(pairs) else 0.0


def _joins_two_lists(pairs: Pairs) -> bool:
    """Whether the graph is bipartite, which is when its double cover has twice its components."""
    from scipy.sparse.csgraph import connected_components

    graph = _both_ways(pairs)
    cover = scipy.sparse.kron(graph, np.array([[0, 1], [1, 0]]), format="csr")
    cover.eliminate_zeros()
    return bool(connected_components(cover)[0] == 2 * connected_components(graph)[0])


def _both_ways(pairs: Pairs) -> "scipy.sparse.csr_array[np.float64]":
    count = len(pairs.member_ids)
    half = scipy.sparse.csr_array(
        (np.ones(len(pairs.left)), (pairs.left, pairs.right)), (count, count)
    )
    return half + half.T
