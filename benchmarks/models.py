"""auto with models among the workers, the alternative annotator test, and the shares of labels.

python -m benchmarks.models DATA [SET=EPSILON[,KIND]...]

DATA has a folder for each set, with labels.csv, truth.csv and items.csv. Models are named
model:NAME, and the truth is the people's majority. So people's answers are kept on a tenth of the
items, and only the rest are scored. SET=EPSILON,KIND sets up one set's alternative annotator test.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from benchmarks.content import hashes, read_set, score

DRAWS = 5
DRAWS_FOR_SHARES = 100
COMMON = 0.1
"""The intervals are also scored for the labels alone that have at least this share."""


def few_people(answers, draw):
    """The answers without the people's, but for a fixed random tenth of the items."""
    items = answers["item"].unique().astype(object)
    tenth = items[np.argsort(hashes(draw, items))[: len(items) // 10]]
    return answers[answers["worker"].str.startswith("model:") | answers["item"].isin(tenth)], tenth


def accuracy(answers, items, truth):
    scores = []
    for draw in range(DRAWS):
        kept, tenth = few_people(answers, draw)
        rest = truth[~truth.index.isin(tenth)]
        disguised = kept.assign(worker=kept["worker"].str.replace("model:", "worker-"))
        results = {
            "as people": aggregate(disguised, kind="choice"),
            "as models": aggregate(kept, kind="choice"),
            "with content": aggregate(kept, kind="choice", items=items, content=items.columns[1]),
        }
        scores.append(pd.DataFrame({name: score(each, rest) for name, each in results.items()}).T)
    return pd.concat(scores).groupby(level=0).mean()


def intervals(answers):
    """How often the interval of a label's share holds the share among all the people's answers."""
    people = answers[~answers["worker"].str.startswith("model:")]
    true_shares = pd.crosstab(people["item"], people["label"], normalize="index").mean()
    tables = []
    for draw in range(DRAWS_FOR_SHARES):
        result = aggregate(few_people(answers, draw)[0], kind="choice", method="majority")
        (models,) = result._models.values()  # `tables` would compute every other table too.
        tables.append(models.label_shares)
    table = pd.concat(tables).assign(truth=lambda rows: rows["label"].map(true_shares).fillna(0))
    table = table.assign(covers=table["truth"].between(table["low"], table["high"]))
    common = table[table["truth"] >= COMMON]
    return {
        "coverage": table["covers"].mean(),
        "of common labels": common["covers"].mean(),
        "refused": table["share"].isna().mean(),
        "error": 100 * (common["share"] - common["truth"]).abs().mean(),
        "models' error": 100 * (common["models_share"] - common["truth"]).abs().mean(),
        "width": 100 * (common["high"] - common["low"]).mean(),
    }


def alt_test(answers, epsilon=0.1, kind="choice"):
    models = aggregate(answers, kind=kind, method="majority", epsilon=epsilon).tables["models"]
    return models.set_index("model")[["winning_rate", "advantage_probability", "can_replace"]]


def main(data, *settings):
    settings = {name: rest.split(",") for name, rest in (each.split("=") for each in settings)}
    sets = {
        path.parent.name: read_set(path.parent) for path in sorted(Path(data).glob("*/items.csv"))
    }
    scores = pd.concat({name: accuracy(*tables) for name, tables in sets.items()})
    print(
        scores.round(3).to_string(), scores.groupby(level=1).mean().round(3), sep="\n", flush=True
    )
    tests = {name: alt_test(tables[0], *settings.get(name, ())) for name, tables in sets.items()}
    print(pd.concat(tests).round(3).to_string(), flush=True)
    shares = pd.DataFrame({name: intervals(tables[0]) for name, tables in sets.items()})
    print(shares.T.round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
