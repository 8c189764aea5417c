"""Gathers the regions that different workers drew for the same thing."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from aggregation_hub import Annotations, FloatArray, Regions
from aggregation_hub.provisional import Overlaps, Region, overlaps_within
from aggregation_hub_plugins.regions.marks import Proposals

Cluster: TypeAlias = list[Region]
"""One region per mark, in the order of the marks. The first is the most central."""

_Scores: TypeAlias = list[dict[int, float]]
"""For each region of an item, a number for some of the item's other regions."""

_SUPPORT_DECIMALS = 9
"""Support is rounded to this many, so that the order of a sum never breaks a tie."""


class Clustering(NamedTuple):
    clusters: Proposals[Cluster]
    overlap: FloatArray
    """For each mark, its mean overlap with the others of its cluster, or 0 if it is alone."""


def cluster(annotations: Annotations[Regions[Any]], min_overlap: float) -> Clustering:
    """Each item's regions, whatever their labels, in clusters with at most one per worker."""
    regions_by_item, owners_by_item = _drawn(annotations)
    clusters: list[Cluster] = []
    items: list[int] = []
    answers: list[int] = []
    mean_overlaps: list[float] = []
    for item, pairs in enumerate(overlaps_within(annotations.values, regions_by_item)):
        regions, owners = regions_by_item[item], owners_by_item[item]
        overlaps, affinities = _score_pairs(regions, owners, pairs, min_overlap)
        for members in _gather(affinities, owners):
            clusters.append([regions[member] for member in members])
            items.append(item)
            answers += [owners[member] for member in members]
            mean_overlaps += [
                sum(overlaps[member].get(other, 0) for other in members) / max(len(members) - 1, 1)
                for member in members
            ]
    marked = np.repeat(np.arange(len(clusters)), np.array([*map(len, clusters)], np.int64))
    proposals = Proposals(
        annotations, clusters, np.array(items, np.int64), np.array(answers, np.int64), marked
    )
    return Clustering(proposals, np.array(mean_overlaps))


def _drawn(annotations: Annotations[Regions[Any]]) -> tuple[list[list[Region]], list[list[int]]]:
    """For each item, all its workers' regions, and the answer that each belongs to."""
    labels, codes = annotations.values.labels, annotations.values.codes.tolist()
    regions, owners = [], []
    for start, stop in pairwise(annotations.offsets.tolist()):
        # Sorting by the regions themselves keeps the workers' names out of every tie.
        drawn = sorted(
            (region, codes[answer], answer)
            for answer in range(start, stop)
            for region in labels[codes[answer]]
        )
        regions.append([region for region, _, _ in drawn])
        owners.append([answer for _, _, answer in drawn])
    return regions, owners


def _score_pairs(
    regions: list[Region], owners: list[int], pairs: Overlaps, min_overlap: float
) -> tuple[_Scores, _Scores]:
    """The overlaps of different workers' regions, and the affinities of those that may cluster.

    An affinity is the overlap, plus 1 if the labels agree: a shared label counts before closeness.
    """
    overlaps: _Scores = [{} for _ in regions]
    affinities: _Scores = [{} for _ in regions]
    for one, other, overlap in zip(*(column.tolist() for column in pairs), strict=True):
        if owners[one] != owners[other]:
            overlaps[one][other] = overlaps[other][one] = overlap
            if overlap >= min_overlap:
                same_label = regions[one].label == regions[other].label
                affinities[one][other] = affinities[other][one] = overlap + same_label
    return overlaps, affinities


def _gather(affinities: _Scores, owners: list[int]) -> Iterator[list[int]]:
    """Greedy clusters: the region with the most support takes each other worker's nearest one.

    A region's support is the sum of its affinities with the regions that are in no cluster yet.
    """
    free = set(range(len(owners)))

    def priority(region: int) -> tuple[float, int]:
        support = sum(affinity for other, affinity in affinities[region].items() if other in free)
        return -round(support, _SUPPORT_DECIMALS), region

    queue = list(map(priority, free))
    heapify(queue)
    while queue:
        _, centre = queued = heappop(queue)
        if centre not in free:
            continue
        # Support only falls, so it need not be brought up to date until a region comes first.
        if (current := priority(centre)) != queued:
            heappush(queue, current)
            continue
        nearest = {owners[centre]: centre}
        for region in sorted(affinities[centre], key=affinities[centre].__getitem__, reverse=True):
            if region in free:
                nearest.setdefault(owners[region], region)
        free.difference_update(nearest.values())
        yield list(nearest.values())
