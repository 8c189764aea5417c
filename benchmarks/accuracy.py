"""Accuracy and calibration of the methods for choices, without gold.

python -m benchmarks.accuracy DATA [METHOD...] [--crowds whole|models|thinned|lone|copied|teams]

DATA has a folder for each set, with labels.csv (item, worker, label) and truth.csv (item, label).
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from aggregation_hub import Choices, Context, read_answers
from aggregation_hub.engine.comparison import Trial, try_method
from aggregation_hub.registry import installed
from aggregation_hub_plugins.choice import register_aggregators
from benchmarks.cut_crowds import CUTS
from benchmarks.reliability import read_sets

METHODS = [method.name for method in register_aggregators()]
HEAVY_LOSS = 5
"""In points of accuracy."""


def sharing_ties(annotations, trial: Trial) -> Trial:
    """Credits a tie among n labels, the true one among them, with 1/n."""
    votes = pd.crosstab(annotations.items, annotations.values.codes)
    votes = votes.reindex(columns=range(len(annotations.values.labels)), fill_value=0).to_numpy()
    leads = (votes == votes.max(axis=1, keepdims=True))[annotations.gold.items]
    right = leads[np.arange(len(leads)), annotations.gold.values.codes] / leads.sum(axis=1)
    return replace(trial, right=right)


def measure(answers, truth, methods):
    """A row of scores for each method on one crowd."""
    gold = truth[truth.index.isin(answers["item"])].reset_index()
    annotations = read_answers(answers, gold=gold)
    plugins = [installed().aggregator(method, Choices)() for method in ("majority", *methods)]
    majority, *others = (try_method(plugin, annotations, Context()) for plugin in plugins)
    majority = sharing_ties(annotations, majority)
    for trial in (majority, *others):
        yield {
            "method": trial.method,
            "accuracy": 100 * trial.accuracy,
            "gain": 100 * (trial.accuracy - majority.accuracy),
            "calibration": trial.calibration_error,
            "overconfidence": trial.confidence.mean() - trial.accuracy,
        }


def summarize(scores):
    """Each method's figures over all the crowds."""
    return {
        "crowds": len(scores),
        "mean accuracy, %": scores["accuracy"].mean(),
        "mean gain on the majority": scores["gain"].mean(),
        "worst loss to the majority": max(0, -scores["gain"].min()),
        f"losing over {HEAVY_LOSS} points, %": 100 * (scores["gain"] < -HEAVY_LOSS).mean(),
        "mean calibration error": scores["calibration"].mean(),
        "confidence off accuracy by": scores["overconfidence"].abs().mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--crowds", choices=CUTS, default="whole")
    arguments = parser.parse_args()
    methods = [method for method in arguments.methods if method != "majority"]
    scores = pd.DataFrame(
        {"set": name, **row}
        for name, answers, truth in read_sets(arguments.data)
        for crowd in CUTS[arguments.crowds](answers, truth)
        for row in measure(crowd, truth, methods)
    )
    for column, digits in (("accuracy", 2), ("calibration", 3)):
        table = scores.pivot_table(column, "set", "method", sort=False)
        print(f"{column.capitalize()}\n{table.round(digits).to_string()}\n")
    summaries = {method: summarize(rows) for method, rows in scores.groupby("method", sort=False)}
    print(pd.DataFrame(summaries).round(3).to_string())


if __name__ == "__main__":
    main()
