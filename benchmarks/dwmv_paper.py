"""Repeats the simulation study of Prihar and Heffernan: Table 1, the t-tests and Figure 2.

python -m benchmarks.dwmv_paper [--trials 5] [--images docs/images]
"""

from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from aggregation_hub import Context, Threads
from aggregation_hub.testing import simulate_pairs
from aggregation_hub_plugins.choice import DWMV, Majority
from aggregation_hub_plugins.grouping.hierarchical import neighbour_sets
from aggregation_hub_plugins.grouping.linkage import cut, dendrogram

CROWDS = {
    "members": (50, 100, 150, 200),
    "groups": (5, 10, 15, 20, 25),
    "false_positive": (0.1, 0.2, 0.3, 0.4, 0.5),
    "false_negative": (0.1, 0.2, 0.3, 0.4, 0.5),
    "coverage": (0.2, 0.4, 0.6, 0.8, 1.0),
}
THRESHOLDS = (0.25, 0.5, 0.75)
# The paper does not say how its majority breaks ties. DWMV's first vote is the other reading.
METHODS = {"dwmv": DWMV(), "ties unlike": Majority(), "ties alike": DWMV(max_iterations=1)}
ERRORS = ["false positive", "false negative"]
MEASURES = ["accuracy", "precision", "recall"]


def pair_scores(found, truth):
    """Accuracy, precision and recall over all pairs. With no pair found, precision is undefined."""
    both, together, alike = (
        (sizes * (sizes - 1) // 2).sum()
        for sizes in map(np.bincount, (found * len(truth) + truth, found, truth))
    )
    pairs = len(truth) * (len(truth) - 1) // 2
    accuracy = 1 - (together + alike - 2 * both) / pairs
    return accuracy, both / together if together else np.nan, both / alike


def simulate(trials, linkage):
    """A row per run and method, and a row per crowd and worker. The thresholds share each crowd."""
    context = Context(executor=Threads(1, answers_per_block=10**6))
    runs, workers = [], []
    for seed, (*setting, _) in enumerate(product(*CROWDS.values(), range(trials))):
        crowd = simulate_pairs(**dict(zip(CROWDS, setting, strict=True)), seed=seed)
        annotations, truth = crowd.annotations(), crowd.groups.to_numpy()
        votes = {name: method.aggregate(annotations, context) for name, method in METHODS.items()}
        for name, consensus in votes.items():
            # These are the steps of the grouper "hierarchical", with one tree for all three cuts.
            alike = annotations.pairs.take(consensus.values.alike)
            merges = dendrogram(neighbour_sets(alike), linkage)
            for threshold in THRESHOLDS:
                scores = pair_scores(cut(merges, threshold), truth)
                runs.append((name, seed, *setting, threshold, *scores))
        weights = votes["dwmv"].weights
        workers.append([crowd.false_positive_rates, crowd.false_negative_rates, weights])
    runs = pd.DataFrame(runs, columns=["method", "crowd", *CROWDS, "threshold", *MEASURES])
    return (
        100 * runs.set_index(["method", "crowd", *CROWDS, "threshold"]).sort_index(),
        pd.DataFrame(np.hstack(workers).T, columns=[*ERRORS, "weight"]),
    )


def t_tests(dwmv, majority):
    """Welch's test over runs, as in the paper, and the paired test over crowds."""
    rows = {}
    for measure in MEASURES:
        gain = (dwmv[measure] - majority[measure]).dropna()
        ours, theirs = dwmv[measure][gain.index], majority[measure][gain.index]
        rows[measure] = {
            "runs": f"{len(gain):,}",
            "majority": theirs.mean(),
            "dwmv": ours.mean(),
            "gain": gain.mean(),
            "Welch p": stats.ttest_ind(ours, theirs, equal_var=False).pvalue,
            "paired p": stats.ttest_1samp(gain.groupby("crowd").mean(), 0).pvalue,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def plot_mean(axes, values, by, label):
    """The mean of `values` at each value of `by`, with its 95% confidence interval."""
    grouped = values.groupby(by)
    mean = grouped.mean()
    axes.errorbar(mean.index, mean, 1.96 * grouped.sem(), marker="o", markersize=3, label=label)


def plot_weights(workers):
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for error in ERRORS:
        plot_mean(axes, workers["weight"], (workers[error] // 0.025 + 0.5) * 0.025, f"{error} rate")
    axes.set(xlabel="The worker's error rate", ylabel="Mean DWMV weight")
    axes.legend()
    return figure


def plot_gains(gained):
    figure = Figure((9, 4.6), layout="constrained")
    grid = figure.subplots(2, 3, sharey=True).flat
    for axes, parameter in zip(grid, [*CROWDS, "threshold"], strict=True):
        axes.axhline(0, color="0.8")
        for measure in MEASURES:
            plot_mean(axes, gained[measure], gained[parameter], measure)
        axes.set(xlabel=parameter.replace("_", " "), xticks=gained[parameter].unique())
    figure.supylabel("DWMV minus majority, points", fontsize="medium")
    figure.axes[0].legend(loc="center", bbox_to_anchor=(0.7, 0.42), fontsize="small")
    return figure


def report(runs, workers, images):
    dwmv = runs.loc["dwmv"]
    for name in ("ties unlike", "ties alike"):
        click.echo(f"DWMV against the majority with {name}, in points:")
        click.echo(t_tests(dwmv, runs.loc[name]).to_string(float_format="{:.4g}".format))
        click.echo((dwmv - runs.loc[name]).groupby("threshold").mean().round(2).to_string() + "\n")
    for error in ERRORS:
        slope = stats.linregress(workers[error], workers["weight"]).slope
        click.echo(f"Weight per unit of {error} rate: {slope:.2f}")
    if images:
        plot_weights(workers).savefig(images / "dwmv-weights.png", dpi=90)
        gained = (dwmv - runs.loc["ties alike"]).reset_index()
        plot_gains(gained).savefig(images / "dwmv-gains.png", dpi=90)


@click.command(help=__doc__)
@click.option("--trials", default=5, help="Runs of each of Table 1's 7,500 settings.")
@click.option("--linkage", default="average", help="The paper does not name its own.")
@click.option("--images", type=click.Path(exists=True, path_type=Path), help="Where plots go.")
def main(trials, linkage, images):
    report(*simulate(trials, linkage), images)


if __name__ == "__main__":
    main()
