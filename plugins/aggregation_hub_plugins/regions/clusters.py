"""Gathers the regions that different workers drew for the same thing."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from aggregation_hub import Annotations, FloatArray, InputError, IntArray, Regions, quoted
from aggregation_hub.provisional import Overlaps, Region, batches, overlaps_on_layers
from aggregation_hub_plugins.regions.blockwise import encode
from aggregation_hub_plugins.regions.marks import Proposals

Cluster: TypeAlias = list[Region]
"""One region per mark, in the order of the marks. The first is the most central."""

_SUPPORT_UNITS = 1e9
"""Support is rounded to this many units in 1, so that the order of a sum never breaks a tie."""


class Clustering(NamedTuple):
    clusters: Proposals[Cluster]
    overlap: FloatArray
    """For each mark, its mean overlap with the others of its cluster, or 0 if it is alone."""


class _Drawn(NamedTuple):
    """All the regions of some items, item by item."""

    regions: list[Region]
    answers: IntArray
    items: IntArray


def cluster(annotations: Annotations[Regions[Any]], min_overlap: float) -> Clustering:
    """Each item's regions, whatever their labels, in clusters with at most one per worker."""
    regions_by_item = annotations.sum_by_item(np.fromiter(map(len, annotations.values), float))
    clusters: list[Cluster] = []
    answers, mean_overlaps = [], []
    for drawn, pairs in _measured(annotations, batches(regions_by_item.astype(np.int64) ** 2)):
        gathered = list(_gather(drawn, _affinities(drawn, pairs, min_overlap)))
        members = np.fromiter(chain.from_iterable(gathered), np.int64)
        clusters += [[drawn.regions[member] for member in each] for each in gathered]
        answers.append(drawn.answers[members])
        mean_overlaps.append(_mean_overlaps(members, _cluster_of_marks(gathered), pairs))
    marked, marking = _cluster_of_marks(clusters), np.concatenate(answers)
    items_of_clusters = annotations.items[marking[np.diff(marked, prepend=-1) > 0]]
    proposals = Proposals(annotations, clusters, items_of_clusters, marking, marked)
    return Clustering(proposals, np.concatenate(mean_overlaps))


def _cluster_of_marks(clusters: Sequence[Sequence[Any]]) -> IntArray:
    return np.repeat(np.arange(len(clusters)), np.fromiter(map(len, clusters), np.int64))


def _measured(
    annotations: Annotations[Regions[Any]], runs: Iterable[slice]
) -> Iterator[tuple[_Drawn, Overlaps]]:
    """The regions of each run of items, and their overlaps. An item with too many is named."""
    for items in runs:
        drawn = _drawn(annotations, items)
        try:
            pairs = _pairs_of_workers(annotations.values, drawn)
        except InputError as error:
            if items.stop - items.start == 1:
                name = quoted(annotations.item_ids[items.start])
                raise InputError(f"on item {name}, {error}") from None
            middle = (items.start + items.stop) // 2
            yield from _measured(
                annotations, [slice(items.start, middle), slice(middle, items.stop)]
            )
        else:
            yield drawn, pairs


def _drawn(annotations: Annotations[Regions[Any]], items: slice) -> _Drawn:
    labels, codes = annotations.values.labels, annotations.values.codes
    drawn = []
    for start, stop in pairwise(annotations.offsets[items.start : items.stop + 1].tolist()):
        # Sorting by the regions themselves keeps the workers' names out of every tie.
        drawn += sorted(
            (region, code, answer)
            for answer, code in enumerate(codes[start:stop].tolist(), start)
            for region in labels[code]
        )
    answers = np.array([answer for _, _, answer in drawn], np.int64)
    return _Drawn([region for region, _, _ in drawn], answers, annotations.items[answers])


def _pairs_of_workers(kind: Regions[Any], drawn: _Drawn) -> Overlaps:
    """The overlaps of different workers' regions on the same item."""
    pairs = overlaps_on_layers(kind, drawn.regions, drawn.items)
    is_of_two = drawn.answers[pairs.one] != drawn.answers[pairs.other]
    return Overlaps(*(column[is_of_two] for column in pairs))


def _affinities(drawn: _Drawn, pairs: Overlaps, min_overlap: float) -> Any:
    """A sparse matrix of regions by regions, with an entry for each two that may cluster.

    An affinity is the overlap, plus 1 if the labels agree: a shared label counts before closeness.
    """
    is_near = pairs.overlap >= min_overlap
    one, other, overlap = pairs.one[is_near], pairs.other[is_near], pairs.overlap[is_near]
    labels, count = encode([region.label for region in drawn.regions]), len(drawn.regions)
    affinities = overlap + (labels[one] == labels[other])
    upper = scipy.sparse.csr_array((affinities, (one, other)), shape=(count, count))
    return upper + upper.T


def _gather(drawn: _Drawn, affinities: Any) -> Iterator[list[int]]:
    """Greedy clusters: the region with the most support takes each other worker's nearest one.

    A region's support is the sum of its affinities with the regions that are in no cluster yet.
    """
    owners, offsets = drawn.answers.tolist(), affinities.indptr.tolist()
    is_free = [True] * len(owners)
    ranks = -np.round(affinities.sum(axis=1) * _SUPPORT_UNITS)
    queue = list(zip(drawn.items.tolist(), ranks.tolist(), range(len(owners)), strict=True))
    heapify(queue)
    while queue:
        item, rank, centre = heappop(queue)
        if not is_free[centre]:
            continue
        own = slice(offsets[centre], offsets[centre + 1])
        neighbours = zip(
            affinities.indices[own].tolist(), affinities.data[own].tolist(), strict=True
        )
        free = {region: affinity for region, affinity in neighbours if is_free[region]}
        # Support only falls, so it need not be brought up to date until a region comes first.
        if (current := -round(sum(free.values()) * _SUPPORT_UNITS)) != rank:
            heappush(queue, (item, current, centre))
            continue
        nearest = {owners[centre]: centre}
        for region in sorted(sorted(free), key=free.__getitem__, reverse=True):
            nearest.setdefault(owners[region], region)
        for region in nearest.values():
            is_free[region] = False
        yield list(nearest.values())


def _mean_overlaps(members: IntArray, marked: IntArray, pairs: Overlaps) -> FloatArray:
    """For each mark, given its region and its cluster, the mean overlap with the cluster's rest."""
    cluster_of = marked[np.argsort(members)]
    overlaps = pairs.overlap * (cluster_of[pairs.one] == cluster_of[pairs.other])
    count = len(members)
    totals = np.bincount(pairs.one, overlaps, count) + np.bincount(pairs.other, overlaps, count)
    return np.asarray(totals[members] / (np.bincount(marked)[marked] - 1).clip(1))
