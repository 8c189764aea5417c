"""CPU time beside crowd-kit's, and time and peak memory on large jobs, for simulated crowds.

python -m benchmarks.kinds_speed [--peer PYTHON] [--races KIND...] [--large ANSWERS]

PYTHON is that of an environment with `crowd-kit==1.4.2` and `scikit-learn<1.7`. Its iterative
methods get at most 100 iterations, and stop sooner by their default tolerances. BradleyTerry then
always stops after two, so that most of its time goes into reading the table.
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from aggregation_hub.testing import simulate
from benchmarks.kind_scores import word_error_rate
from benchmarks.processes import measure
from benchmarks.timing import least_cpu_seconds

PEER = Path(__file__).with_name("kinds_peer.py")
RIVALS = {
    "multilabel": {
        "majority": "BinaryRelevance(MajorityVote)",
        "auto": "BinaryRelevance(DawidSkene)",
    },
    "text": {"majority": "ROVER", "auto": "ROVER"},
    "preference": {"majority": "BradleyTerry", "auto": "BradleyTerry"},
}
TOURNAMENTS = ((50_000, 250), (50_000, 2_500), (200_000, 500), (500_000, 750), (500_000, 5_000))
"""Answers and things. Few things suit crowd-kit best: it holds a table of things by things."""
ON_PAIRS = ("preference", "similarity")
KINDS = ("multilabel", "taxonomy", "rating", "number", "spans", "boxes", "text", "preference")


def save_crowd(kind, answers, path):
    """Five answers an item, and a hundred answers a worker. Returns the true labels."""
    crowd = simulate(kind, items=answers // 5, workers=max(answers // 100, 5))
    crowd.answers.drop(columns=["item"] if kind in ON_PAIRS else []).to_csv(path, index=False)
    return crowd.truth


def item_columns(kind):
    return "left,right" if kind in ON_PAIRS else "item"


def save_tournament(answers, things, path):
    """Five answers on each random pair, by Bradley and Terry's model. Returns the true scores.

    The workers differ in how sharply they see. Each label names the winner, as crowd-kit needs.
    """
    random = np.random.default_rng(0)
    truth = pd.Series(random.normal(size=things), [f"m{thing}" for thing in range(things)])
    first = random.integers(things, size=answers // 5)
    pairs = np.column_stack([first, (first + random.integers(1, things, len(first))) % things])
    left, right = random.permuted(pairs.repeat(5, axis=0), axis=1).T
    workers = random.integers(max(answers // 100, 5), size=len(left))
    sharpness = random.uniform(0, 2, workers.max() + 1)[workers]
    gaps = truth.to_numpy()[left] - truth.to_numpy()[right]
    winners = np.where(random.logistic(size=len(left)) < sharpness * gaps, left, right)
    names = {"left": left, "right": right, "label": winners}
    table = pd.DataFrame({column: truth.index[codes] for column, codes in names.items()})
    table.assign(worker=[f"w{worker}" for worker in workers]).to_csv(path, index=False)
    return truth


def race(peer, kind, path, shape, accuracy, rivals=None):
    """Prints a row for each method. Both sides go from the same DataFrame to their results."""
    table, results_path = pd.read_csv(path, dtype=str, na_filter=False), path.with_name("peer.csv")
    finished = {}
    for method, rival in (rivals or RIVALS[kind]).items():
        if rival not in finished:
            seconds = float(measure([peer, PEER, rival, path, results_path]).output)
            finished[rival] = seconds, pd.read_csv(results_path, index_col=0).iloc[:, 0]
        theirs, their_results = finished[rival]
        ours, our_results = least_cpu_seconds(partial(results_of, kind, method), table)
        times = f"{ours:.3f} | {rival} | {theirs:.3f} | {theirs / ours:.1f}"
        scores = f"{accuracy(our_results)} | {accuracy(their_results)}"
        print(f"| {kind} | {shape} | {method} | {times} | {scores} |", flush=True)


def results_of(kind, method, table):
    """The scores of the things, or else the labels of the items."""
    result = aggregate(table, kind=kind, method=method, item=item_columns(kind))
    if kind == "preference":
        return result.ranking.set_index("item")["score"]
    (question,) = result.questions.values()
    return pd.Series(list(question.consensus.values), question.annotations.item_ids)


def rank_correlation(truth, scores):
    return f"Spearman {scores.rank().corr(truth.rank()):.4f}"


def word_errors(truth, texts):
    return f"{word_error_rate(texts[truth.index].fillna(''), truth):.4f} of words wrong"


def races(peer, kinds, answers, path):
    titles = (
        "Kind | Answers | Method | Seconds | crowd-kit | Seconds | Times faster | Hub | crowd-kit"
    )
    print(f"| {titles} |", "|---" * 9 + "|", sep="\n")
    if "multilabel" in kinds:
        save_crowd("multilabel", answers, path)
        race(peer, "multilabel", path, f"{answers:,}", lambda labels: "")
    if "text" in kinds:
        truth = save_crowd("text", answers, path)
        race(peer, "text", path, f"{answers:,}", partial(word_errors, truth))
    for size, things in TOURNAMENTS if "preference" in kinds else ():
        accuracy = partial(rank_correlation, save_tournament(size, things, path))
        shape = f"{size:,} on {things:,} things"
        race(peer, "preference", path, shape, accuracy)
        if (size, things) == TOURNAMENTS[0]:  # It weighs the workers too, but takes a minute.
            race(peer, "preference", path, shape, accuracy, {"auto": "NoisyBradleyTerry"})


def children_seconds():
    return os.times().children_user + os.times().children_system


def large_jobs(answers, path):
    """The whole command, from a CSV file to every table and the report."""
    print(f"| {answers:,} answers | CPU seconds | Peak GB |", "|---" * 3 + "|", sep="\n")
    for kind in KINDS:
        save_crowd(kind, answers, path)
        options = ["--kind", kind, "--item", item_columns(kind), "--out", path.with_name(kind)]
        start = children_seconds()
        run = measure([sys.executable, "-m", "aggregation_hub", "aggregate", path, *options])
        print(f"| {kind} | {children_seconds() - start:.0f} | {run.gigabytes:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    parser.add_argument("--answers", type=int, default=50_000, help="of multi-labels or texts")
    parser.add_argument("--races", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--large", type=int, help="answers in each large job")
    given = parser.parse_args()
    if not (given.peer or given.large):
        parser.error("give --peer, --large or both")
    with tempfile.TemporaryDirectory() as folder:
        if given.peer:
            races(given.peer, given.races, given.answers, Path(folder, "answers.csv"))
        if given.large:
            large_jobs(given.large, Path(folder, "answers.csv"))


if __name__ == "__main__":
    main()
