"""CPU time beside crowd-kit's, and time and peak memory on large jobs, for simulated crowds.

python -m benchmarks.kinds_speed [--peer PYTHON] [--large ANSWERS]

PYTHON is that of an environment with `crowd-kit==1.4.2` and `scikit-learn<1.7`.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from aggregation_hub import aggregate
from aggregation_hub.testing import simulate
from benchmarks.processes import measure

PEER = Path(__file__).with_name("kinds_peer.py")
RACES = (
    ("multilabel", "majority", "BinaryRelevance(MajorityVote)"),
    ("multilabel", "auto", "BinaryRelevance(DawidSkene)"),
    ("text", "majority", "ROVER"),
    ("text", "auto", "ROVER"),
    ("preference", "majority", "BradleyTerry"),
    ("preference", "auto", "BradleyTerry"),
    ("preference", "auto", "NoisyBradleyTerry"),
)
KINDS = ("multilabel", "taxonomy", "rating", "number", "spans", "boxes", "text", "preference")


def save_crowd(kind, answers, path):
    """Five answers an item, and a hundred answers a worker."""
    table = simulate(kind, items=answers // 5, workers=max(answers // 100, 5)).answers
    table = table.drop(columns="item") if kind == "preference" else table
    table.to_csv(path, index=False)
    return table


def item_columns(kind):
    return "left,right" if kind == "preference" else "item"


def race(peer, answers, path):
    """Both sides go from a DataFrame to the labels, with their imports done."""
    print(f"| {answers:,} answers | Method | Seconds | crowd-kit | Seconds | Times faster |")
    print("|---" * 6 + "|")
    for kind, method, rival in RACES:
        table = save_crowd(kind, answers, path)
        for rows in (table[:50], table):
            start = time.process_time()
            aggregate(rows, kind=kind, method=method, item=item_columns(kind))
            ours = time.process_time() - start
        theirs = float(measure([peer, PEER, rival, path]).output)
        cells = (kind, method, f"{ours:.2f}", rival, f"{theirs:.2f}", f"{theirs / ours:.1f}")
        print("|", " | ".join(cells), "|", flush=True)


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
    parser.add_argument("--answers", type=int, default=50_000, help="in each race")
    parser.add_argument("--large", type=int, help="answers in each large job")
    given = parser.parse_args()
    if not (given.peer or given.large):
        parser.error("give --peer, --large or both")
    with tempfile.TemporaryDirectory() as folder:
        if given.peer:
            race(given.peer, given.answers, Path(folder, "answers.csv"))
        if given.large:
            large_jobs(given.large, Path(folder, "answers.csv"))


if __name__ == "__main__":
    main()
