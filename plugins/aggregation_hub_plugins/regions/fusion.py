"""From the proposals that are kept to each item's label: their labels, shapes and attributes."""

from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import TIE_TOLERANCE, BoolArray, FloatArray
from aggregation_hub.provisional import Region, with_relations
from aggregation_hub_plugins.regions.attributes import Version, has_attributes, with_attributes
from aggregation_hub_plugins.regions.clusters import Cluster
from aggregation_hub_plugins.regions.conclusion import Draft
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.relations import vote_on_relations


class Naming(NamedTuple):
    labels: list[str]
    """For each cluster, the label of its best mark."""
    scores: FloatArray
    """For each cluster, the score of its best mark."""
    tied: BoolArray
    """For each cluster, whether a mark with another label scored as well."""
    support: FloatArray
    """For each cluster, how many of its marks have its label."""


def labels_of_marks(clusters: Proposals[Cluster]) -> list[str]:
    return [region.label for regions in clusters.things for region in regions]


def name(clusters: Proposals[Cluster], scores: FloatArray) -> Naming:
    """The clusters' labels, given a score for each mark's label. A tie goes to the first name."""
    best = np.zeros(len(clusters))
    np.maximum.at(best, clusters.marked, scores)
    is_best = clusters.split((scores >= best[clusters.marked] - TIE_TOLERANCE).tolist())
    leaders = [
        {region.label for region in compress(regions, wanted)}
        for regions, wanted in zip(clusters.things, is_best, strict=True)
    ]
    tied = np.array([len(labels) > 1 for labels in leaders], dtype=bool)
    names = [min(labels) for labels in leaders]
    support = [
        sum(region.label == label for region in regions)
        for regions, label in zip(clusters.things, names, strict=True)
    ]
    return Naming(names, best, tied, np.array(support, dtype=float))


def fuse(
    clusters: Proposals[Cluster], labels: list[str], kept: BoolArray, weights: FloatArray | None
) -> dict[int, Region]:
    """One labelled region for each kept cluster. `weights` has one per mark, or is None."""
    indices = np.flatnonzero(kept).tolist()
    shapes = clusters.annotations.values.fuse_groups(
        [clusters.things[index] for index in indices],
        None if weights is None else weights[kept[clusters.marked]],
    )
    return {
        index: shape._replace(label=labels[index])
        for index, shape in zip(indices, shapes, strict=True)
    }


def marks_of(clusters: Proposals[Cluster], index: int) -> Iterable[tuple[Region, int]]:
    """The regions of one cluster, each with its answer."""
    return zip(clusters.things[index], clusters.answers_of[index], strict=True)


def draft(
    proposals: Proposals[Any],
    regions: Mapping[int, Region],
    drawn: Callable[[Proposals[Any], int], Iterable[tuple[Region, int]]],
    *,
    tied: BoolArray,
    weights: FloatArray,
    support: FloatArray | None = None,
) -> Draft:
    """The draft of `regions`, each with the attributes that those who gave its label vote for.

    Args:
        regions: The region of each proposal that is kept, by the proposal's position.
        drawn: Gives the regions that workers drew for one proposal, each with its answer.
        tied: For each proposal, whether a tie decided it.
        weights: For each worker.
        support: For each proposal, how many answers agree with its label, if not all that mark it.
    """
    annotations, tied = proposals.annotations, tied.copy()
    support = proposals.votes() if support is None else support.copy()
    if has_attributes(annotations.values):
        versions = {
            index: [
                Version(region, answer, weights[annotations.workers[answer]])
                for region, answer in drawn(proposals, index)
            ]
            for index in regions
        }
        outcomes = {index: with_attributes(regions[index], versions[index]) for index in regions}
        regions = {index: outcome.region for index, outcome in outcomes.items()}
        for index, outcome in outcomes.items():
            tied[index] |= outcome.tied
            support[index] = min(support[index], outcome.support)
        for index, relations in vote_on_relations(regions, versions).items():
            regions[index] = with_relations(regions[index], relations.kept)
            tied[index] |= relations.tied
            support[index] = min(support[index], relations.support)
    labels: list[set[Region]] = [set() for _ in range(annotations.item_count)]
    items = proposals.items.tolist()
    for index, region in regions.items():
        labels[items[index]].add(region)
    kept = np.isin(np.arange(len(proposals)), list(regions))
    return Draft(proposals, [tuple(sorted(label)) for label in labels], kept, tied, support)
