"""How closely each worker outlines a thing, and so how well a fused region is placed.

A region's error is its distance from the truth, measured as 1 less their overlap.
"""

from typing import NamedTuple

import numpy as np
import scipy

from aggregation_hub import Blocks, FloatArray
from aggregation_hub.provisional import MATCH_OVERLAP
from aggregation_hub_plugins.regions.clusters import Clustering

_PRIOR_MISMATCH = 0.1
"""The crowd starts with one squared mismatch of this size: an overlap of about 0.7."""
_PRIOR_REGIONS = 5.0
"""Each worker starts with this many regions that are as tight as the crowd's."""
_MOST_PRECISE = 10
"""A worker's variance is at least the crowd's mismatch over this, so nobody decides alone."""
_TAIL_SHAPE = 2
"""Errors have heavy tails, so they are taken to be log-logistic, with this shape."""


class Placement(NamedTuple):
    precision: FloatArray
    """For each mark, one over the variance of its worker's error."""
    chances: FloatArray
    """For each cluster, the chance that its fused region matches the true one."""


def weigh_placement(clusterings: Blocks[Clustering]) -> Blocks[Placement]:
    """Estimates both from each mark's mean overlap with the others of its cluster."""
    mismatch, marks = clusterings.sum(_mismatch_by_worker)
    of_crowd = (mismatch.sum() + _PRIOR_MISMATCH) / (marks.sum() + 1)
    of_worker = (mismatch + _PRIOR_REGIONS * of_crowd) / (marks + _PRIOR_REGIONS)
    # A mismatch is the sum of two workers' errors, and half of the usual one is the other's.
    variance = np.maximum(of_worker - of_crowd / 2, of_crowd / _MOST_PRECISE)
    return clusterings.map(_placement, variance)


def _mismatch(clustering: Clustering) -> tuple[FloatArray, FloatArray]:
    """For each mark, its squared mismatch with the rest of its cluster, and 1 if there is any."""
    clusters, overlap = clustering
    has_peers = (clusters.votes()[clusters.marked] > 1).astype(float)
    return has_peers * (1 - overlap) ** 2, has_peers


def _mismatch_by_worker(clustering: Clustering) -> tuple[FloatArray, ...]:
    workers, count = clustering.clusters.workers, clustering.clusters.annotations.worker_count
    return tuple(np.bincount(workers, each, count).astype(float) for each in _mismatch(clustering))


def _placement(clustering: Clustering, variance: FloatArray) -> Placement:
    clusters, (mismatch, has_peers) = clustering.clusters, _mismatch(clustering)
    precision = 1 / variance[clusters.workers]
    # Regions that agree less than their workers usually do are of something hard to outline.
    difficulty = (clusters.votes(mismatch * precision / 2) + 1) / (clusters.votes(has_peers) + 1)
    error = np.sqrt(difficulty / clusters.votes(precision))
    log_odds = _TAIL_SHAPE * np.log((1 - MATCH_OVERLAP) / error)
    return Placement(precision, scipy.special.expit(log_odds))
