"""Reliability: the estimated chance that a worker's answer is right, whatever the method."""

from typing import Any

import numpy as np

from aggregation_hub.arrays import FloatArray
from aggregation_hub.context import Context
from aggregation_hub.model import Annotations, Consensus

PRIOR_ANSWERS = 3.0
"""Each worker starts with this many answers that are as good as the crowd's."""

_MAX_REFERENCES = 32


def estimate_reliability(
    annotations: Annotations[Any], consensus: Consensus[Any], context: Context
) -> FloatArray:
    """For each worker, the expected similarity of an answer to the truth.

    An answer counts for less the larger its own share of the item's votes, so a worker cannot
    vouch for themselves, and a worker with few answers stays near the crowd's mean.
    """
    credit, evidence = context.executor.split(annotations).sum(_credit, consensus)
    crowd = (credit.sum() + 0.5) / (evidence.sum() + 1)
    return np.asarray((credit + PRIOR_ANSWERS * crowd) / (evidence + PRIOR_ANSWERS))


def agreement_with_others(annotations: Annotations[Any]) -> FloatArray:
    """For each answer, its mean similarity to the item's other answers, or 0 if there are none.

    On a crowded item, answers evenly spaced in the order of their labels stand for the rest.
    """
    values, items = annotations.values, annotations.items
    sizes = annotations.answers_per_item[items]
    references = np.minimum(sizes, _MAX_REFERENCES)
    ordered = values.codes[np.lexsort((values.codes, items))]
    rows = np.repeat(np.arange(len(items)), references)
    turn = np.arange(len(rows)) - np.repeat(np.cumsum(references) - references, references)
    others = annotations.offsets[items[rows]] + (2 * turn + 1) * sizes[rows] // (
        2 * references[rows]
    )
    total = np.bincount(rows, values.take(rows).similarity(values.with_codes(ordered[others])))
    return np.asarray(np.maximum(total * sizes / references - 1, 0) / np.maximum(sizes - 1, 1))


def _credit(block: Annotations[Any], consensus: Consensus[Any]) -> tuple[FloatArray, FloatArray]:
    items = block.items + block.first_item
    own_share = 1 / block.answers_per_item[block.items]
    own_share[np.isin(block.items, block.gold.items)] = 0
    if consensus.probabilities is not None and consensus.values.labels == block.values.labels:
        right = consensus.probabilities[items, block.values.codes]
    else:
        # The others' verdict replaces the worker's own part in the consensus, and all of a tie.
        replaced = np.where(consensus.tied[items], 1.0, own_share)
        agrees = block.values.similarity(consensus.values.take(items))
        right = (1 - replaced) * agrees + replaced * agreement_with_others(block)
    return block.sum_by_worker(right * (1 - own_share)), block.sum_by_worker(1 - own_share)
