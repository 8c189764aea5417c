"""Changes a consensus of regions after the vote, for kinds that check it against a second one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from aggregation_hub import Annotations, Consensus
from aggregation_hub.provisional import RELATIONS, Region, bare


def amended(
    annotations: Annotations[Any], consensus: Consensus[Any], amend: Callable[..., Iterable[Region]]
) -> Consensus[Any]:
    """The consensus with new labels, which `amend` makes of each item's label and its answers.

    Where a label has gained a region, the workers cut the thing up in different ways. Such an item
    is no surer than its answers are like the label.
    """
    answers, bounds = list(annotations.values), pairwise(annotations.offsets.tolist())
    labels = [
        amend(kept, answers[start:stop])
        for kept, (start, stop) in zip(consensus.values, bounds, strict=True)
    ]
    values = consensus.values.of(tuple(sorted(set(label))) for label in labels)
    has_grown = np.array([*map(len, values)]) > np.array([*map(len, consensus.values)])
    rows = has_grown[annotations.items]
    similarity = np.ones(len(annotations))
    similarity[rows] = annotations.values.take(rows).similarity(
        values.take(annotations.items[rows])
    )
    agreement = annotations.sum_by_item(similarity) / annotations.answers_per_item
    return replace(consensus, values=values, confidence=np.minimum(consensus.confidence, agreement))


def relinked(region: Region, successors: Mapping[Region, Region]) -> Region:
    """The region, with its relations led to what became of their other ends, or else dropped.

    `successors` has the new form of each `bare` region that is still there.
    """
    attributes = [each for each in region.attributes if each.key != RELATIONS]
    attributes += [
        each._replace(value=each.value._replace(to=bare(successors[each.value.to])))
        for each in region.attributes
        if each.key == RELATIONS and each.value.to in successors
    ]
    return region._replace(attributes=tuple(sorted(attributes)))
