"""How many answers it takes, following `label_next`, to match five answers on every item.

python -m benchmarks.label_next DATA/choice [METHOD]

Replays each set that has ten or more answers an item. Every item starts with two of its answers,
drawn at random. Each round, the top quarter of the table gets one more, if it has any left.
"""

import sys

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from benchmarks.reliability import read_sets

BUDGETS = np.arange(2, 4.1, 0.25)
ITEMS_REPLAYED = 8000
"""A small set is replayed more often, so that each curve is as precise as the others."""


def accuracy(result, truth):
    labels = result.consensus.set_index("item")["label"].filter(truth.index)
    return 100 * (labels == truth[labels.index]).mean()


def replay(answers, truth, method, seed):
    """The accuracy at each budget of answers an item, and under "even" at five on every item."""
    answers = answers.sample(frac=1, random_state=seed)
    turn, on_offer = answers.groupby("item").cumcount(), answers["item"].value_counts()
    curve = {"even": accuracy(aggregate(answers[turn < 5], method=method), truth)}
    bought = on_offer.clip(upper=2)
    for budget in BUDGETS:
        result = aggregate(answers[turn < answers["item"].map(bought)], method=method)
        curve[budget] = accuracy(result, truth)
        queue = result.tables["label_next"]["item"]
        queue = queue[queue.map(bought < on_offer)]
        bought[queue.head(int((budget + 0.25) * len(bought)) - bought.sum())] += 1
    return pd.Series(curve)


def mean_curve(answers, truth, method):
    seeds = range(round(ITEMS_REPLAYED / len(truth)))
    return sum(replay(answers, truth, method, seed) for seed in seeds) / len(seeds)


def saving(curve):
    """The percentage of answers saved where the curve first reaches "even", or NaN if never."""
    best = np.maximum.accumulate(curve[list(BUDGETS)].to_numpy())
    return 100 * (1 - np.interp(curve["even"], best, BUDGETS, right=np.nan) / 5)


def main(folder, method="auto"):
    curves = {
        name: mean_curve(answers, truth, method)
        for name, answers, truth in read_sets(folder)
        if len(answers) >= 10 * answers["item"].nunique()
    }
    table = pd.DataFrame(curves).T
    table.loc["mean"] = table.mean()
    print(table.assign(saved=table.apply(saving, axis=1)).round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
