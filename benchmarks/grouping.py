"""Scores the groupers on real answers, and measures their time and memory on a million.

python -m benchmarks.grouping accuracy DATA/similarity
python -m benchmarks.grouping scale
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from benchmarks.processes import measure

GROUPERS = ("correlation", "hierarchical")


def adjusted_rand_index(found, truth):
    """Hubert and Arabie's: 1 for the true groups, and 0 on average for random ones."""
    table = pd.DataFrame({"found": np.asarray(found), "truth": np.asarray(truth)})
    both, together, alike = (
        (sizes * (sizes - 1) / 2).sum()
        for sizes in (table.value_counts(by) for by in (["found", "truth"], "found", "truth"))
    )
    by_chance = together * alike / (len(table) * (len(table) - 1) / 2)
    return (both - by_chance) / ((together + alike) / 2 - by_chance)


def score(groups, truth):
    """A thing that is in no judged pair counts as a group of its own."""
    found = groups.set_index("item")["group"].reindex(truth.index).astype(float)
    alone = pd.Series(-np.arange(len(truth)), truth.index)
    return adjusted_rand_index(found.fillna(alone), truth)


def read_groups(path):
    return pd.read_csv(path, dtype={"item": str}, na_filter=False)


def simulate_sparse(members, answers, random):
    """Groups of five on average. Half the pairs are near misses, as a matcher would propose."""
    truth = np.sort(random.integers(members // 5, size=members))
    left = random.integers(members, size=answers // 3)
    near = random.random(len(left)) < 0.5
    right = (left + random.integers(1, np.where(near, 6, members))) % members
    left, right = np.repeat([left, right], 3, axis=1)
    worker = random.integers(1000, size=len(left))
    wrong = random.random(len(left)) < random.uniform(0, 0.3, 1000)[worker]
    label = ((truth[left] == truth[right]) ^ wrong).astype(int)
    names = random.permutation(members).astype(str)
    table = {"left": names[left], "right": names[right], "worker": worker, "label": label}
    return pd.DataFrame(table), pd.Series(truth, names)


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--method", default="auto")
def accuracy(data, method):
    """The adjusted Rand index on each folder of labels.csv and truth.csv."""
    scores = {}
    for folder in sorted(data.iterdir()):
        truth = read_groups(folder / "truth.csv").set_index("item")["group"]
        reading = {"kind": "similarity", "item": "left,right", "method": method}
        scores[folder.name] = {
            grouper: score(
                aggregate(folder / "labels.csv", grouper=grouper, **reading).groups, truth
            )
            for grouper in GROUPERS
        }
    table = pd.DataFrame(scores).T
    table.loc["mean"] = table.mean()
    click.echo(table.round(3))


@main.command()
@click.option("--members", default=100_000)
@click.option("--answers", default=1_000_000)
def scale(members, answers):
    """The whole command, from a CSV file to the report, on a simulated job."""
    table, truth = simulate_sparse(members, answers, np.random.default_rng(0))
    with TemporaryDirectory() as folder:
        pairs, out = Path(folder, "pairs.csv"), Path(folder, "out")
        table.to_csv(pairs, index=False)
        command = [sys.executable, "-m", "aggregation_hub", "aggregate", pairs, "--out", out]
        command += ["--kind", "similarity", "--item", "left,right", "--grouper"]
        for grouper in GROUPERS:
            before = os.times().children_user + os.times().children_system
            run = measure([*command, grouper])
            seconds = os.times().children_user + os.times().children_system - before
            index = score(read_groups(out / "groups.csv"), truth)
            click.echo(
                f"{grouper}: {seconds:.0f} CPU seconds, {run.gigabytes:.2f} GB, "
                f"adjusted Rand index {index:.3f}"
            )


if __name__ == "__main__":
    main()
