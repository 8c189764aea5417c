"""Accuracy and calibration of the methods for choices, without gold.

python -m benchmarks.accuracy DATA [METHOD...]

DATA has a folder for each set, with labels.csv (item, worker, label) and truth.csv (item, label).
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from aggregation_hub import Choices, Context, read_answers
from aggregation_hub.engine.comparison import Trial, try_method
from aggregation_hub.registry import installed
from benchmarks.reliability import read_sets

METHODS = ("majority", "dwmv", "dawid_skene", "bwa", "ebcc", "deepagg_plus", "auto")


def sharing_ties(annotations, trial: Trial) -> Trial:
    """Credits a tie among n labels, the true one among them, with 1/n."""
    votes = pd.crosstab(annotations.items, annotations.values.codes).to_numpy()
    leads = (votes == votes.max(axis=1, keepdims=True))[annotations.gold.items]
    leads = np.pad(leads, ((0, 0), (0, len(annotations.values.labels) - leads.shape[1])))
    right = leads[np.arange(len(leads)), annotations.gold.values.codes] / leads.sum(axis=1)
    return replace(trial, right=right)


def main(data, *methods):
    methods = list(dict.fromkeys(["majority", *(methods or METHODS)]))
    accuracy, calibration = pd.DataFrame(columns=methods), pd.DataFrame(columns=methods)
    for name, answers, truth in read_sets(data):
        annotations = read_answers(answers, gold=truth.reset_index())
        plugins = [installed().aggregator(method, Choices)() for method in methods]
        trials = [try_method(plugin, annotations, Context()) for plugin in plugins]
        trials[0] = sharing_ties(annotations, trials[0])
        accuracy.loc[name] = [100 * trial.accuracy for trial in trials]
        calibration.loc[name] = [trial.calibration_error for trial in trials]
    worst_loss = accuracy.rsub(accuracy["majority"], axis=0).max().clip(lower=0)
    accuracy.loc["mean"], accuracy.loc["worst loss"] = accuracy.mean(), worst_loss
    calibration.loc["mean"] = calibration.mean()
    print(f"Accuracy, %\n{accuracy.round(2)}\n\nCalibration error\n{calibration.round(3)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
