"""Whether better labels make a better classifier.

python -m benchmarks.training DATA/content

On each set, with each item thinned to three answers, the same logistic regression is trained on the
majority's labels, on auto's labels and on auto's soft labels. No method sees the content. Accuracy
is against the truth, by five-fold cross-validation.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from aggregation_hub import aggregate
from benchmarks.reliability import read_sets

ANSWERS = 3


def features_of(items):
    if "text" in items:
        return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(items["text"])
    return StandardScaler().fit_transform(np.array(list(map(json.loads, items["features"]))))


def accuracy(features, targets, truth):
    """`targets` has a weight for each item and class. Each with any weight is a row to learn."""
    predicted = np.empty(len(truth), dtype=object)
    for train, test in KFold(5, shuffle=True, random_state=0).split(truth):
        weights = targets.to_numpy(float)[train]
        rows, classes = np.nonzero(weights > 1e-3)
        model = LogisticRegression(C=10 if hasattr(features, "nnz") else 1, max_iter=1000)
        model.fit(features[train[rows]], targets.columns[classes], weights[rows, classes])
        predicted[test] = model.predict(features[test])
    return 100 * (predicted == truth)[truth.notna()].mean()


def measure(answers, truth, items):
    answers = answers.sample(frac=1, random_state=0).groupby("item").head(ANSWERS)
    auto, majority = (aggregate(answers, method=method) for method in ("auto", "majority"))
    order = auto.probabilities.index
    features, truth = features_of(items.loc[order]), truth.reindex(order)
    targets = {
        "majority": pd.get_dummies(majority.consensus["label"]),
        "auto": pd.get_dummies(auto.consensus["label"]),
        "soft labels": auto.probabilities,
    }
    return {name: accuracy(features, each, truth) for name, each in targets.items()}


def main(folder):
    rows = {}
    for name, answers, truth in read_sets(folder):
        items = pd.read_csv(Path(folder, name, "items.csv"), dtype=str, na_filter=False)
        rows[name] = measure(answers, truth, items.set_index("item"))
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
