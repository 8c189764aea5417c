"""Agglomerative clustering of sets by Jaccard distance, without a table of all the distances."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, FloatArray, InputError, IntArray

Linkage: TypeAlias = Literal["average", "complete", "single"]

MAX_LINKS = 12_000_000
"""Bounds memory: a link takes up to 24 bytes, and merging holds several copies."""

_BATCH = 500
"""Small components are clustered together, about this many rows at once, to save calls to scipy."""
_MAX_DENSE = 4_000
"""The most rows for scipy's linkage, whose square table of distances then takes 128 MB."""
_PRODUCTS_AT_ONCE = 4_000_000
"""Overlaps are computed in slices of about this many entries, to bound memory."""
_GOLDEN_RATIO = 0.6180339887498949
"""Its multiples, modulo 1, scatter positions evenly without any randomness."""


class _Links(NamedTuple):
    """Similarities above 0, each given once."""

    one: IntArray
    other: IntArray
    similarity: FloatArray

    def take(self, rows: BoolArray | IntArray) -> "_Links":
        return _Links(self.one[rows], self.other[rows], self.similarity[rows])


def agglomerate(sets: Any, linkage: Linkage, threshold: float) -> IntArray:
    """A group for each row of the sparse 0/1 table `sets`, cut at the distance `threshold`."""
    if sets.shape[0] <= _BATCH:
        return _merge_densely(sets, linkage, threshold)
    groups = np.empty(sets.shape[0], dtype=np.int64)
    done = 0
    for rows in _separate_batches(sets, threshold):
        merge = _merge_densely if len(rows) <= _MAX_DENSE else _merge_sparsely
        groups[rows] = done + merge(sets[rows], linkage, threshold)
        done += len(rows)
    return groups


def dendrogram(sets: Any, linkage: Linkage) -> FloatArray:
    """Every merge, from a table of all the distances. It takes a few thousand rows at most."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    shared, sizes = (sets @ sets.T).toarray(), np.diff(sets.indptr)
    distances = squareform(1 - shared / (sizes[:, None] + sizes - shared), checks=False)
    return hierarchy.linkage(distances, linkage)


def cut(merges: FloatArray, threshold: float) -> IntArray:
    """The groups that a dendrogram has reached at the distance `threshold`."""
    from scipy.cluster import hierarchy

    return hierarchy.fcluster(merges, threshold + TIE_TOLERANCE, "distance").astype(np.int64) - 1


def _separate_batches(sets: Any, threshold: float) -> list[IntArray]:
    """Batches of rows that no group can straddle: no two rows across them are close enough."""
    from scipy.sparse import coo_array, csgraph

    close = _links(sets, at_least=1 - threshold - TIE_TOLERANCE)
    graph = coo_array((close.similarity, (close.one, close.other)), (sets.shape[0],) * 2)
    _, components = csgraph.connected_components(graph, directed=False)
    ends = np.cumsum(np.bincount(components))
    cuts = ends[:-1][np.diff((ends - 1) // _BATCH) > 0]
    return np.split(np.argsort(components, kind="stable"), cuts)


def _merge_densely(sets: Any, linkage: Linkage, threshold: float) -> IntArray:
    if sets.shape[0] == 1:
        return np.zeros(1, dtype=np.int64)
    return cut(dendrogram(sets, linkage), threshold)


def _merge_sparsely(sets: Any, linkage: Linkage, threshold: float) -> IntArray:
    """Merges, round by round, every two groups that are each other's nearest.

    Under these linkages a merged group is never nearer to a third than both its parts were, so
    this gives the same groups as merging only the nearest two at a time.
    """
    groups, enough = np.arange(sets.shape[0]), 1 - threshold - TIE_TOLERANCE
    links = _links(sets, at_least=0 if linkage == "average" else enough)
    while len((close := links.take(links.similarity >= enough)).one):
        merging = _mutually_nearest(close, len(groups))
        successors = np.arange(len(groups))
        successors[merging.other] = merging.one
        links = _relink(links, successors, np.bincount(groups, minlength=len(groups)), linkage)
        groups = successors[groups]
    return groups


def _mutually_nearest(links: _Links, count: int) -> _Links:
    """The links that are the strongest of both their ends."""
    # Were equal links ranked by position, a run of them would give only one merge a round.
    scrambled = np.arange(len(links.one)) * _GOLDEN_RATIO % 1
    links = links.take(np.lexsort((scrambled, links.similarity)))
    ranks, nearest = np.arange(len(links.one)), np.zeros(count, dtype=np.int64)
    np.maximum.at(nearest, links.one, ranks)
    np.maximum.at(nearest, links.other, ranks)
    return links.take((nearest[links.one] == ranks) & (nearest[links.other] == ranks))


def _relink(links: _Links, successors: IntArray, sizes: IntArray, linkage: Linkage) -> _Links:
    """The links between groups, once each group has become part of its successor."""
    links = links.take(successors[links.one] != successors[links.other])
    one, other = successors[links.one], successors[links.other]
    keys = np.minimum(one, other) * len(sizes) + np.maximum(one, other)
    order = np.argsort(keys, kind="stable")
    links, keys = links.take(order), keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    one, other = np.divmod(keys[starts], len(sizes))
    new_sizes = np.bincount(successors, sizes, len(sizes))
    linked, possible = sizes[links.one] * sizes[links.other], new_sizes[one] * new_sizes[other]
    if linkage == "average":
        return _Links(one, other, np.add.reduceat(links.similarity * linked, starts) / possible)
    if linkage == "single":
        return _Links(one, other, np.maximum.reduceat(links.similarity, starts))
    whole = np.add.reduceat(linked, starts) == possible
    return _Links(one, other, np.minimum.reduceat(links.similarity, starts)).take(whole)


def _links(sets: Any, at_least: float) -> _Links:
    """The Jaccard similarities of rows that overlap, where they reach `at_least`."""
    count, sizes, by_element = sets.shape[0], np.diff(sets.indptr), sets.T.tocsr()
    products = np.cumsum(np.minimum(sets @ np.diff(by_element.indptr).astype(np.int64), count))
    cuts = np.flatnonzero(np.diff(products // _PRODUCTS_AT_ONCE)) + 1
    parts = []
    for rows in np.split(np.arange(count), cuts):
        shared = (sets[rows] @ by_element).tocoo()
        one, other = rows[shared.row], shared.col
        links = _Links(one, other, shared.data / (sizes[one] + sizes[other] - shared.data))
        parts.append(links.take((one < other) & (links.similarity >= at_least)))
        if sum(len(part.one) for part in parts) > MAX_LINKS:
            raise InputError(
                f"over {MAX_LINKS:,} pairs of things share a neighbour, which is more than the "
                'grouper "hierarchical" can hold. Use the grouper "correlation".'
            )
    return _Links(*map(np.concatenate, zip(*parts, strict=True)))
