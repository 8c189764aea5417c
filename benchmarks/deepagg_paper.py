"""Measures DeepAgg on multiple-choice tests, each a folder of labels.csv and truth.csv.

python -m benchmarks.deepagg_paper figures DATA/multiple_choice [--images docs/images]
python -m benchmarks.deepagg_paper shipped DATA/multiple_choice
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aggregation_hub import Context, read_answers
from aggregation_hub.testing import simulate_exam
from aggregation_hub_plugins.choice.ability_difficulty import AbilityDifficulty
from aggregation_hub_plugins.choice.deepagg.features import answer_sheet
from aggregation_hub_plugins.choice.deepagg.networks import shipped_networks
from aggregation_hub_plugins.choice.deepagg.panels import Panel
from aggregation_hub_plugins.choice.deepagg.refinement import refine
from aggregation_hub_plugins.choice.tally import Tally

CROWD_SIZE = 10
SIZES = (2, 3, 5, 10, 20)
ITERATIONS = (1, 2, 3, 4, 6)
UNTIL_SETTLED = 100
COMPARED = ("majority", "ability_difficulty", "trained", "shipped")


def public_tests(data):
    tests = {}
    for folder in sorted(data.iterdir()):
        answers, gold = (
            pd.read_csv(folder / name, dtype=str, na_filter=False)
            for name in ("labels.csv", "truth.csv")
        )
        tests[folder.name] = Panel.of_gold(read_answers(answers, gold=gold))
    return tests


def simulated_test():
    """The size of the paper's test: 46 items with 8 options, and 746 workers."""
    crowd = simulate_exam(items=46, workers=746, classes=8)
    gold = crowd.truth.rename_axis("item").reset_index(name="label")
    return Panel.of_gold(read_answers(crowd.answers, gold=gold))


def with_random_workers(panel, size, random):
    workers = random.choice(panel.annotations.worker_count, size, replace=False)
    return panel.keep(np.isin(panel.annotations.workers, workers))


def score(panel, consensus=None):
    """Accuracy in percent, by default the majority's. A tie among n labels counts 1/n."""
    tally = Tally.of(panel.annotations)
    support = (
        tally.votes() if consensus is None else consensus.probabilities[tally.items, tally.codes]
    )
    right = answer_sheet(tally, support)[tally.codes == panel.truth[tally.items]]
    return 100 * right.sum() / len(panel.truth)


def abilities(panel, consensus):
    """Each worker's true share of right answers, and DeepAgg's estimate of it."""
    annotations = panel.annotations
    right = annotations.sum_by_worker(annotations.values.codes == panel.truth[annotations.items])
    true = right / annotations.answers_per_worker
    return pd.DataFrame({"true": true, "estimated": consensus.worker_columns["ability"]})


def evaluate(panel, trained, shipped, in_full):
    annotations = panel.annotations
    consensus = refine(annotations, trained, "equation", UNTIL_SETTLED)
    row = {
        "majority": score(panel),
        "ability_difficulty": score(panel, AbilityDifficulty().aggregate(annotations, Context())),
        "trained": score(panel, consensus),
        "shipped": score(panel, refine(annotations, shipped, "equation", UNTIL_SETTLED)),
    }
    if in_full:
        row["network"] = score(panel, refine(annotations, trained, "network", UNTIL_SETTLED))
        row |= {n: score(panel, refine(annotations, trained, "equation", n)) for n in ITERATIONS}
    return row, consensus


def cross_test(test, panels, runs, random):
    """Trains on half the workers and items and tests on the rest, and then the other way round."""
    from aggregation_hub_plugins.choice.deepagg.fitting import fit

    halves, shipped = test.halves(random), shipped_networks()
    rows, workers = [], []
    for seen, unseen in (halves, halves[::-1]):
        sizes = np.resize([CROWD_SIZE, CROWD_SIZE, *SIZES], panels)
        trained = fit([seen.draw(size, random) for size in sizes], CROWD_SIZE, Context())
        for size in np.repeat(SIZES, runs):
            panel = with_random_workers(unseen, size, random)
            row, consensus = evaluate(panel, trained, shipped, in_full=size == CROWD_SIZE)
            rows.append({"workers": size, **row})
            if size == CROWD_SIZE:
                workers.append(abilities(panel, consensus))
    return pd.DataFrame(rows).groupby("workers").mean(), pd.concat(workers)


def plot_sizes(axes, accuracy, _):
    for method in COMPARED:
        axes.plot(accuracy[method], marker="o", markersize=3, label=method)
    axes.set(xticks=SIZES)


def plot_iterations(axes, accuracy, _):
    axes.plot((0, *ITERATIONS), accuracy.loc[CROWD_SIZE, ["majority", *ITERATIONS]], marker="o")


def plot_abilities(axes, _, workers):
    axes.hist2d(workers["true"], workers["estimated"], bins=7, range=[(0, 1)] * 2, cmap="Blues")
    axes.plot((0, 1), (0, 1), color="0.3", linewidth=0.8)
    axes.text(0.05, 0.88, f"r = {workers['true'].corr(workers['estimated']):.2f}")


PLOTS = {
    "sizes": (plot_sizes, "Workers", "Accuracy, %"),
    "iterations": (plot_iterations, "Refinements (0 is the majority)", "Accuracy, %"),
    "abilities": (plot_abilities, "True ability", "Estimated ability"),
}


def draw(results, plot, across, up):
    figure = Figure((9, 2.6 * (rows := -(-len(results) // 3))), layout="constrained")
    for position, (name, result) in enumerate(results.items()):
        plot(figure.add_subplot(rows, 3, position + 1, title=name), *result)
    figure.supxlabel(across, fontsize="medium")
    figure.supylabel(up, fontsize="medium")
    if plot is plot_sizes:
        figure.axes[0].legend(fontsize="small")
    return figure


def show(title, rows):
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    click.echo(f"{title}\n{table.round(2).to_string()}\n")


@click.group(help=__doc__)
def main():
    pass


DATA = click.argument("data", type=click.Path(exists=True, path_type=Path))


@main.command()
@DATA
@click.option("--panels", default=700, help="Panels to train each model on.")
@click.option("--runs", default=100, help="Panels of each size to test each model on.")
@click.option("--images", type=click.Path(exists=True, path_type=Path), help="Where plots go.")
def figures(data, panels, runs, images):
    """Figures 3, 4 and 5 of Gaunt, Borsa and Bachrach."""
    random, tests = np.random.default_rng(0), {"simulated": simulated_test(), **public_tests(data)}
    results = {name: cross_test(test, panels, runs, random) for name, test in tests.items()}
    at_ten = {
        name: {**accuracy.loc[CROWD_SIZE], "r": workers["true"].corr(workers["estimated"])}
        for name, (accuracy, workers) in results.items()
    }
    show(f"With {CROWD_SIZE} workers. Numbered columns are refinements.", at_ten)
    by_size = pd.concat([accuracy for accuracy, _ in results.values()]).groupby("workers").mean()
    click.echo(f"The mean over the tests\n{by_size[list(COMPARED)].round(2).to_string()}")
    for name, plot in PLOTS.items() if images else ():
        draw(results, *plot).savefig(images / f"deepagg-{name}.png", dpi=80)


@main.command()
@DATA
@click.option("--runs", default=500, help="Panels from each test.")
def shipped(data, runs):
    """The shipped weights on random panels of 10 workers, with all of a test's items."""
    random, networks, rows = np.random.default_rng(0), shipped_networks(), {}
    for name, test in public_tests(data).items():
        scores = []
        for panel in (with_random_workers(test, CROWD_SIZE, random) for _ in range(runs)):
            consensus = refine(panel.annotations, networks, "equation", UNTIL_SETTLED)
            scores.append((score(panel), score(panel, consensus), bool(consensus.notes)))
        majority, deepagg, cycles = np.mean(scores, axis=0)
        rows[name] = {"majority": majority, "deepagg": deepagg, "gain": deepagg - majority}
        rows[name]["cycles"] = 100 * cycles
    show("In percent", rows)


if __name__ == "__main__":
    main()
