"""Compares designs of `auto`, and estimates by leave-one-source-out what choosing one is worth.

python -m benchmarks.designs DATA/choice DATA/dependent

Each source in turn is scored with the design that does best on all the others. That covers the
choice among these designs, but not the network's simulator, which the same sets guided.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from aggregation_hub import Threads, read_answers
from aggregation_hub.engine.comparison import Trial
from aggregation_hub_plugins.choice.auto import Opinions
from aggregation_hub_plugins.choice.hedging import Design
from benchmarks import cut_crowds
from benchmarks.accuracy import HEAVY_LOSS, sharing_ties
from benchmarks.reliability import read_sets

SAME_SOURCE = {"cf_amt": "cf", "sp_amt": "sp", "relevance": "trec"}
"""These sets share their items or their workers, and so are left out together."""
LOSS_WEIGHT = 2
"""In choosing a design, a point lost to the majority costs this many points more."""

NEVER, ALWAYS = np.inf, 1e-9
DESIGNS = [
    Design(*values)
    for values in product((0, 0.25, 0.5), (NEVER, 0.35, 0.22, 0.15, ALWAYS), (0, 70))
]
NAMED = {
    "the network, unhedged": Design(0, NEVER, 0),
    "a fixed mixture with the vote": Design(0.25, NEVER, 0),
    "ebcc at any dependence, and the vote": Design(0.25, ALWAYS, 0),
    "ebcc as dependence rises, and the vote": Design(0.25, 0.22, 0),
    "the same, and more vote on few items (auto)": Design(),
}


def measure(answers, truth):
    """A row of scores for each design. The models are fitted once, for them all."""
    judged = read_answers(answers, gold=truth[truth.index.isin(answers["item"])].reset_index())
    plain, gold = read_answers(answers), judged.gold
    true_labels = np.array(gold.values.labels)[gold.values.codes]
    majority = sharing_ties(judged, Trial("majority", np.empty(0), np.empty(0), 0))
    executor = Threads(1, answers_per_block=len(plain))
    opinions = Opinions.of(executor.split(plain))
    for number, design in enumerate(DESIGNS):
        (consensus,) = opinions.combine(design).collect()
        labels = np.array(consensus.values.labels)[consensus.values.codes[gold.items]]
        trial = Trial("auto", 1.0 * (labels == true_labels), consensus.confidence[gold.items], 0)
        yield {
            "design": number,
            "accuracy": 100 * trial.accuracy,
            "gain": 100 * (trial.accuracy - majority.accuracy),
            "calibration": trial.calibration_error,
        }


def best_design(scores):
    """The design with the best gain less its losses. Whole crowds and teams count equally."""
    merit = scores["gain"] + LOSS_WEIGHT * scores["gain"].clip(upper=0)
    by_source = merit.groupby([scores["design"], scores["crowds"], scores["source"]]).mean()
    return by_source.groupby(["design", "crowds"]).mean().groupby("design").mean().idxmax()


def left_out(scores):
    """Each source's scores under the design that the other sources choose."""
    return pd.concat(
        own[own["design"] == best_design(scores[scores["source"] != source])]
        for source, own in scores.groupby("source")
    )


def summarize(scores):
    whole, teams = (scores[scores["crowds"] == crowds] for crowds in ("whole", "teams"))
    return {
        "accuracy": whole["accuracy"].mean(),
        "gain": whole["gain"].mean(),
        "worst loss": max(0, -whole["gain"].min()),
        "calibration": whole["calibration"].mean(),
        "teams' gain": teams["gain"].mean(),
        f"teams losing over {HEAVY_LOSS}, %": 100 * (teams["gain"] < -HEAVY_LOSS).mean(),
    }


def main(*folders):
    scores = pd.DataFrame(
        {"source": SAME_SOURCE.get(name, name), "crowds": cut.__name__, **row}
        for folder in folders
        for name, answers, truth in read_sets(folder)
        for cut in (cut_crowds.whole, cut_crowds.teams)
        for crowd in cut(answers, truth)
        if crowd["label"].nunique() > 1
        for row in measure(crowd, truth)
    )
    rows = {name: scores[scores["design"] == DESIGNS.index(each)] for name, each in NAMED.items()}
    rows["chosen without the source"] = chosen = left_out(scores)
    print(
        pd.DataFrame({name: summarize(each) for name, each in rows.items()}).T.round(3).to_string()
    )
    for source, number in chosen.groupby("source")["design"].first().items():
        print(f"Without {source}: {DESIGNS[number]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
