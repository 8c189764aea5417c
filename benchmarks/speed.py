"""Time, peak memory and accuracy beside crowd-kit's, on the same simulated crowds.

python -m benchmarks.speed --peer PYTHON

PYTHON is that of an environment with `crowd-kit==1.4.2`, `scikit-learn<1.7` and pyarrow.
"""

import argparse
import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd

from aggregation_hub.testing import simulate_choices
from benchmarks.processes import measure

SIDE = Path(__file__).with_name("speed_side.py")


def save_crowd(answers, ids, order, folder):
    """Five classes, five answers an item and a thousand answers a worker. Returns the truth."""
    crowd = simulate_choices(items=answers // 5, workers=answers // 1000, classes=5)
    table, truth = crowd.answers, crowd.truth
    if order == "shuffled":
        table = table.sample(frac=1, random_state=0)
    if ids == "numbers":
        table = table.apply(lambda column: column.str[1:].astype(int))
        truth = truth.str[1:].set_axis(truth.index.str[1:])
    table.to_parquet(folder / "answers.parquet", index=False)
    table.to_csv(folder / "answers.csv", index=False)
    return truth


def score(path, truth):
    labels = pd.read_csv(path, dtype=str, usecols=["item", "label"]).set_index("item")["label"]
    return 100 * (labels[truth.index] == truth).mean()


def in_memory(python, side, method, folder, truth):
    """The time is the child's own, from a DataFrame to the labels."""
    labels = folder / "labels.csv"
    run = measure([python, SIDE, side, method, folder / "answers.parquet", labels])
    return float(run.output), run.gigabytes, score(labels, truth)


def whole_process(command, labels, truth):
    """The time is CPU time, which gives the hub no credit for using every core."""
    run = measure(command)
    return run.cpu_seconds, run.gigabytes, score(labels, truth)


def rows_in_memory(peer, folder, truth):
    for method in ("majority", "dawid_skene"):
        ours = in_memory(sys.executable, "hub", method, folder, truth)
        yield f"{method}, in memory", ours, in_memory(peer, "peer", method, folder, truth)


def rows_from_csv(peer, folder, truth):
    answers, labels, out = folder / "answers.csv", folder / "labels.csv", folder / "out"
    theirs = whole_process([peer, SIDE, "peer", "dawid_skene", answers, labels], labels, truth)
    for method in ("dawid_skene", "auto"):
        command = [sys.executable, "-m", "aggregation_hub", "aggregate", answers, "--out", out]
        ours = whole_process([*command, "--method", method], out / "consensus.csv", truth)
        yield f"{method}, CSV to files", ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--in-memory", type=int, nargs="*", default=[10**5, 10**6, 10**7])
    parser.add_argument("--from-csv", type=int, nargs="*", default=[2 * 10**6])
    parser.add_argument("--ids", choices=["text", "numbers"], default="text")
    given = parser.parse_args()
    print(
        "| Job | Answers | Times faster | Seconds | Peak GB | Accuracy, % |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for sizes, rows in ((given.in_memory, rows_in_memory), (given.from_csv, rows_from_csv)):
        for answers, order in product(sizes, ("by item", "shuffled")):
            with tempfile.TemporaryDirectory() as folder:
                truth = save_crowd(answers, given.ids, order, Path(folder))
                for job, ours, theirs in rows(given.peer, Path(folder), truth):
                    both = " | ".join(
                        f"{a:.2f} / {b:.2f}" for a, b in zip(ours, theirs, strict=True)
                    )
                    ratio = f"{theirs[0] / ours[0]:.1f}"
                    print(f"| {job}, rows {order} | {answers:,} | {ratio} | {both} |", flush=True)


if __name__ == "__main__":
    main()
