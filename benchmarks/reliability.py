"""How well reliability and the estimated accuracy track the truth, and what a review gains.

python -m benchmarks.reliability DATA/choice [METHOD]

Each set is a folder with labels.csv and truth.csv.
"""

import sys
from pathlib import Path

import pandas as pd

from aggregation_hub import aggregate

MIN_ANSWERS = 20


def read_sets(folder):
    """Each set's name, its answers, and its truth by item."""
    for path in sorted(Path(folder).glob("*/labels.csv")):
        answers, truth = (
            pd.read_csv(each, dtype=str, na_filter=False)
            for each in (path, path.with_name("truth.csv"))
        )
        yield path.parent.name, answers, truth.set_index("item")["label"]


def after_correcting_a_tenth(right, doubt):
    """The accuracy once the most doubted tenth is put right. Tied items share the last places."""
    first, last = (doubt.rank(ascending=False, method=end) for end in ("min", "max"))
    corrected = ((len(doubt) / 10 - first + 1) / (last - first + 1)).clip(0, 1)
    return 100 * (right + ~right * corrected).mean()


def measure(answers, truth, method):
    result = aggregate(answers, method=method)
    judged = answers[answers["item"].isin(truth.index)]
    by_worker = (judged["label"] == judged["item"].map(truth)).groupby(judged["worker"])
    accuracy = by_worker.mean()[by_worker.size() >= MIN_ANSWERS]
    workers = result.workers.set_index("worker").loc[accuracy.index]
    consensus = result.consensus.set_index("item").filter(truth.index, axis=0)
    right = consensus["label"] == truth[consensus.index]
    quality = result.record["questions"]["label"]["quality"]
    low, estimate, high = (100 * quality[f"estimated_accuracy{e}"] for e in ("_low", "", "_high"))
    return {
        "spearman": workers["reliability"].corr(accuracy, method="spearman"),
        "absolute error": (workers["reliability"] - accuracy).abs().mean(),
        "accuracy": 100 * right.mean(),
        "estimate": estimate,
        "low": low,
        "high": high,
        "covered": float(low <= 100 * right.mean() <= high),
        "after a tenth": after_correcting_a_tenth(right, 1 - consensus["confidence"]),
    }


def main(folder, method="auto"):
    rows = {name: measure(answers, truth, method) for name, answers, truth in read_sets(folder)}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
