"""How close `majority` and `auto` come to the truth, for the kinds other than choice.

python -m benchmarks.kinds DATA

DATA holds KIND/SET/labels.csv and truth.csv, and SOURCES.tsv with the baselines' scores.
Taxonomies and ratings are simulated.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from aggregation_hub.testing import simulate
from benchmarks.kind_scores import MEASURES, rank_correlation

REAL = ("multilabel", "number", "spans", "boxes", "text", "preference")
LOWER_IS_BETTER = ("number", "text")


def read(path, **options):
    return pd.read_csv(path, dtype=str, na_filter=False, **options)


def evaluate(answers, truth, kind, method):
    """The kind's measure, the mean confidence, and the mean similarity that it should match."""
    item = {"item": "left,right"} if kind == "preference" else {}
    result = aggregate(answers, kind=kind, method=method, **item)
    (question,) = result.questions.values()
    annotations, consensus = question.annotations, question.consensus
    if kind == "preference":
        return rank_correlation(result.ranking, truth.astype(float)), np.nan, np.nan
    true = [annotations.values.parse(text) for text in truth[annotations.item_ids]]
    similarity = np.mean(list(map(annotations.values.compare, consensus.values, true)))
    return MEASURES[kind](list(consensus.values), true), consensus.confidence.mean(), similarity


def row(answers, truth, kind):
    majority, *_ = evaluate(answers, truth, kind, "majority")
    auto, confidence, similarity = evaluate(answers, truth, kind, "auto")
    return {"majority": majority, "auto": auto, "confidence": confidence, "similarity": similarity}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    baselines = pd.read_csv(data / "SOURCES.tsv", sep="\t").groupby(["kind", "set"])["value"]
    rows = {}
    for kind in REAL:
        for folder in sorted((data / kind).iterdir()):
            scores = baselines.get_group((kind, folder.name))
            best = scores.min() if kind in LOWER_IS_BETTER else scores.max()
            truth = read(folder / "truth.csv", index_col="item").iloc[:, 0]
            rows[kind, folder.name] = {"baseline": best} | row(
                read(folder / "labels.csv"), truth, kind
            )
    for kind in ("taxonomy", "rating"):
        crowd = simulate(kind, items=2000)
        rows[kind, "simulated"] = row(crowd.answers, crowd.truth, kind)
    table = pd.DataFrame(rows).T
    print(table.round(4).to_string(na_rep=""))
    ratios = table.loc["number", "auto"] / table.loc["number", "baseline"]
    print(f"Numbers, auto over the baseline: mean {ratios.mean():.3f}, worst {ratios.max():.3f}")


if __name__ == "__main__":
    main()
