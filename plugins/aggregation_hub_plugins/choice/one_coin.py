"""Dawid and Skene's model with one accuracy per worker, for questions with very many labels.

Only the labels that an item was given are weighed one by one, so no table of items by labels, or
of workers by labels, is ever made.
"""

import numpy as np

from aggregation_hub import Annotations, Blocks, Choices, Consensus, FloatArray
from aggregation_hub_plugins.choice.tally import Tally

_PRIOR_ANSWERS = 4.0
"""Each worker starts with this many answers at the crowd's accuracy."""
_NOTE = "With so many labels, each worker got one accuracy instead of a confusion matrix."


def fit_one_coin(
    blocks: Blocks[Annotations[Choices]], max_iterations: int, tolerance: float
) -> Blocks[Consensus[Choices]]:
    """EM from the vote shares, with each accuracy drawn toward the crowd's."""
    tallies = blocks.map(Tally.of)
    answers = blocks.sum(lambda block: block.answers_per_worker)
    accuracy, converged = None, False
    for _ in range(max_iterations):
        right = tallies.sum(_right, accuracy)
        crowd = (right.sum() + 1) / (answers.sum() + 2)
        previous, accuracy = accuracy, (right + _PRIOR_ANSWERS * crowd) / (answers + _PRIOR_ANSWERS)
        if previous is None:
            continue
        if converged := bool(np.abs(accuracy - previous) @ answers < tolerance * answers.sum()):
            break
    return tallies.map(_decide, accuracy, converged)


def _posterior(tally: Tally, accuracy: FloatArray | None) -> FloatArray:
    """Each candidate's chance of being right, or its share of the votes at the start."""
    if accuracy is None:
        return tally.shares(np.ones(tally.annotations.worker_count))
    labels = len(tally.annotations.values.labels)
    log_odds = np.log(max(labels - 1, 1) * accuracy / (1 - accuracy))
    scores = tally.votes(log_odds[tally.annotations.workers])
    best = tally.best(scores).clip(0)
    odds = np.exp(scores - best)
    unvoted = labels - tally.total(np.ones(len(scores)))
    return np.asarray(odds / np.maximum(tally.total(odds) + unvoted * np.exp(-best), 1e-300))


def _right(tally: Tally, accuracy: FloatArray | None) -> FloatArray:
    return tally.annotations.sum_by_worker(
        tally.with_gold(_posterior(tally, accuracy))[tally.chosen]
    )


def _decide(tally: Tally, accuracy: FloatArray, converged: bool) -> Consensus[Choices]:
    return tally.decide(_posterior(tally, accuracy), accuracy, converged=converged, notes=(_NOTE,))
