"""Simulated crowds for any kind. The kind makes up the labels and its workers' mistakes."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from aggregation_hub.arrays import TEXT_DTYPE, IntArray
from aggregation_hub.registry import kind_named
from aggregation_hub.testing.crowds import Crowd, assign_workers


def simulate(
    kind: str,
    *,
    items: int = 200,
    workers: int = 10,
    answers_per_item: int = 5,
    accuracy: tuple[float, float] = (0.5, 0.95),
    seed: int = 0,
) -> Crowd:
    """Independent workers who answer a question of any kind, from `w0`, the least accurate, up.

    A worker's accuracy is their chance of getting each part of an answer right: a class, a span, a
    word. For numbers and the edges of boxes, it sets the size of their errors.

    >>> simulate("spans", items=3, answers_per_item=2).answers.shape
    (6, 3)
    """
    values_type = kind_named(kind)
    random = np.random.default_rng(seed)
    subjects = _pairs(items, random) if values_type.on_pairs else np.arange(items)
    truth = values_type.simulate_truth(subjects.tolist(), random)
    item, worker = assign_workers(items, workers, answers_per_item, random)
    accuracies = np.linspace(*accuracy, workers)[worker].tolist()
    labels = values_type.simulate_answers([truth[index] for index in item], accuracies, random)
    item_ids = "i" + pd.RangeIndex(items).astype(TEXT_DTYPE)
    answers = pd.DataFrame(
        {
            "item": item_ids[item],
            "worker": [f"w{index}" for index in worker],
            "label": list(map(values_type.to_text, labels)),
        }
    )
    if values_type.on_pairs:
        left, right = ([f"m{member}" for member in side] for side in subjects[item].T)
        answers = answers.assign(left=left, right=right)
    return Crowd(answers, pd.Series(map(values_type.to_text, truth), index=item_ids), kind)


def _pairs(count: int, random: Generator) -> IntArray:
    """A row for each of `count` pairs, which are about a third of all pairs of their members."""
    every = np.transpose(np.triu_indices(int(np.sqrt(6 * count)) + 1, 1))
    return random.permuted(random.permutation(every)[:count], axis=1)
