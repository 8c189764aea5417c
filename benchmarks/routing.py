"""How many answers routing takes to match the accuracy of five answers on every item.

python -m benchmarks.routing DATA/choice [METHOD]

Replays each set that has ten or more answers an item, in random orders. Every item starts with two
answers, and gets one more for as long as it has the status needs_answer, up to seven. Each target
gives one point of a curve of accuracy against answers, on which the saving is read off.
"""

import sys

import numpy as np
import pandas as pd

from aggregation_hub import Choices, Context, read_answers
from aggregation_hub.engine.replay import Replay
from aggregation_hub.model.review import ReviewPolicy
from aggregation_hub.registry import installed
from benchmarks.reliability import read_sets

TARGETS = (0.8, 0.85, 0.875, 0.9, 0.915, 0.93, 0.95, 0.98, 0.99, 0.995)
EVEN, FIRST, MOST, DEEP = 5, 2, 7, 10
ITEMS_REPLAYED = 2000
"""A small set is replayed more often, so that each curve is about as precise as the others."""


def replay_once(annotations, method, seed):
    """Answers an item and accuracy: for five on every item, and then for each target."""
    replay = Replay(annotations, [method], Context(seed=seed, warn=lambda _: None))
    routed = [replay.routed(FIRST, ReviewPolicy(target=each, max_answers=MOST)) for each in TARGETS]
    return np.array([replay.evenly(EVEN, ReviewPolicy()), *routed])[:, :2]


def saving(outcomes):
    """The percentage of answers saved where the curve first reaches five's accuracy, or NaN."""
    (even_answers, even_accuracy), (answers, accuracy) = outcomes[0], outcomes[1:].T
    needed = np.interp(even_accuracy, np.maximum.accumulate(accuracy), answers, right=np.nan)
    return 100 * (1 - needed / even_answers)


def main(folder, method="auto"):
    plugin, curves = installed().aggregator(method, Choices)(), {}
    for name, answers, truth in read_sets(folder):
        if len(answers) >= DEEP * answers["item"].nunique():
            annotations = read_answers(answers, gold=truth.reset_index())
            seeds = range(max(2, round(ITEMS_REPLAYED / len(truth))))
            curves[name] = np.mean([replay_once(annotations, plugin, each) for each in seeds], 0)
    curves["mean"] = np.mean(list(curves.values()), axis=0)
    table = pd.DataFrame(
        [[f"{right:.1%} at {count:.2f}" for count, right in each] for each in curves.values()],
        index=list(curves),
        columns=["five each", *TARGETS],
    )
    print(table.assign(saved=[round(saving(each), 1) for each in curves.values()]).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
