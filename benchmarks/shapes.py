"""How close `majority` and `auto` come to the truth, for masks, points, segments and rankings.

python -m benchmarks.shapes DATA [KIND...]

DATA holds KIND/SET/labels.csv, truth.csv and items.csv, and SOURCES_SHAPES.tsv with the scores of
the baselines. The methods see only labels.csv.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

from aggregation_hub import aggregate
from benchmarks.kinds import read
from benchmarks.shape_scores import MEASURES


def evaluate(folder, kind, method):
    """The kind's measure on one set, and the share of its items that are contested."""
    result = aggregate(read(folder / "labels.csv"), kind=kind, method=method)
    (question,) = result.questions.values()
    ids, consensus = question.annotations.item_ids, question.consensus
    predicted = list(map(consensus.values.to_json, consensus.values))
    true = list(map(json.loads, read(folder / "truth.csv", index_col="item")["label"][ids]))
    items = None
    if (folder / "items.csv").exists():
        items = pd.read_csv(folder / "items.csv", index_col="item").loc[ids]
    contested = 0 if consensus.contested is None else consensus.contested.mean()
    return MEASURES[kind](predicted, true, items), contested


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("kinds", nargs="*", default=list(MEASURES))
    given = parser.parse_args()
    baselines = pd.read_csv(given.data / "SOURCES_SHAPES.tsv", sep="\t").groupby(["kind", "set"])
    rows = {}
    for kind in given.kinds:
        for folder in sorted((given.data / kind).iterdir()):
            majority, _ = evaluate(folder, kind, "majority")
            auto, contested = evaluate(folder, kind, "auto")
            best = baselines.get_group((kind, folder.name))["value"].max()
            rows[kind, folder.name] = (best, majority, auto, contested)
    table = pd.DataFrame(rows, index=["best baseline", "majority", "auto", "contested"]).T
    print(table.round(4).to_string(), table.groupby(level=0).mean().round(4), sep="\n\n")


if __name__ == "__main__":
    main()
