"""The eight features of section 4.4: four of a worker, and four of an item.

An answer sheet gives each candidate its part of its item: 1, 0, or a fraction in a tie. Every share
is taken over the answers that exist, which is how missing ones are accepted.
"""

from typing import NamedTuple

import numpy as np

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.choice.tally import Tally


class Features(NamedTuple):
    ability: FloatArray
    """For each worker, the share of right answers: overall, then on easy, middle and hard items."""
    difficulty: FloatArray
    """For each item, the share of wrong answers: overall, then by weak, middle and able workers."""

    def of_answers(self, workers: IntArray, items: IntArray) -> FloatArray:
        """The first block's input, with a row per answer."""
        return np.hstack([self.ability[workers], self.difficulty[items]])


def answer_sheet(tally: Tally, scores: FloatArray) -> FloatArray:
    """The sheet that gives each item to its best candidates, or to its gold label."""
    leaders = tally.leaders(scores)
    return tally.with_gold(leaders / tally.total(leaders))


def describe(tally: Tally, sheet: FloatArray) -> Features:
    """The workers and items, supposing that `sheet` is right."""
    annotations, right = tally.annotations, sheet[tally.chosen]
    workers, items = annotations.workers, annotations.items
    ability = annotations.sum_by_worker(right) / annotations.answers_per_worker
    difficulty = annotations.sum_by_item(1 - right) / annotations.answers_per_item
    return Features(
        _by_third(right, workers, ability, thirds(difficulty), items),
        _by_third(1 - right, items, difficulty, thirds(ability), workers),
    )


def thirds(scores: FloatArray) -> FloatArray:
    """How much of each score lies in the lowest, the middle and the highest third.

    Equal scores share the places that they fill together, so their order cannot matter.

    >>> thirds(np.array([0.9, 0.2, 0.2])).T.tolist()
    [[0.0, 0.0, 1.0], [0.5, 0.5, 0.0], [0.5, 0.5, 0.0]]
    """
    _, rank, counts = np.unique(scores.round(9), return_inverse=True, return_counts=True)
    # In units of a third of a place, every border is a whole number.
    ends, borders = 3 * np.cumsum(counts), len(scores) * np.arange(4)[:, None]
    overlap = np.minimum(ends, borders[1:]) - np.maximum(ends - 3 * counts, borders[:-1])
    return np.asarray((np.maximum(overlap, 0) / (3 * counts))[:, rank])


def _by_third(
    per_answer: FloatArray, owners: IntArray, overall: FloatArray, parts: FloatArray, met: IntArray
) -> FloatArray:
    """For each owner, its `overall` mean and then its mean of `per_answer` in each third.

    The owners of the answers are their workers and `met` their items, or the other way round.
    `parts` is the `thirds` of those met. A third without answers gets the overall mean.
    """
    columns = [overall]
    for part in parts:
        total = np.bincount(owners, weights := part[met])
        hits = np.bincount(owners, weights * per_answer)
        columns.append(np.divide(hits, total, out=overall.copy(), where=total > 0))
    return np.column_stack(columns)
