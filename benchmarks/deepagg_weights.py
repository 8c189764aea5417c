"""Trains the weights that `deepagg` ships with, on simulated crowds only.

python -m benchmarks.deepagg_weights
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from aggregation_hub import Context, read_answers
from aggregation_hub.testing.papers import simulate_exam
from aggregation_hub_plugins.choice.deepagg.fitting import fit
from aggregation_hub_plugins.choice.deepagg.networks import FORMAT, SHIPPED
from aggregation_hub_plugins.choice.deepagg.panels import Panel

CROWD_SIZE = 10


def simulate_panel(random):
    """An exam of any size and hardness. Half have the second network's number of workers."""
    complete = random.random() < 0.7
    workers = CROWD_SIZE if random.random() < 0.5 else int(random.integers(3, 21))
    crowd = simulate_exam(
        items=int(random.integers(10, 51)),
        workers=workers,
        classes=int(random.choice([2, 3, 4, 4, 5, 5, 6, 8, 10])),
        difficulty=random.uniform(-1.5, 1.5),
        lure=random.uniform(0, 1.5),
        coverage=1 if complete else random.uniform(max(0.25, 2.5 / workers), 1),
        seed=int(random.integers(2**32)),
    )
    return panel_of(crowd.answers, crowd.truth)


def panel_of(answers, truth):
    gold = pd.DataFrame({"item": truth.index, "label": truth.to_numpy()})
    return Panel.of_gold(read_answers(answers, gold=gold))


@click.command(help=__doc__)
@click.option("--panels", default=4000, help="How many crowds to simulate.")
@click.option("--seed", default=0)
@click.option("--out", default=SHIPPED, type=click.Path(path_type=Path))
def main(panels, seed, out):
    random = np.random.default_rng(seed)
    networks = fit([simulate_panel(random) for _ in range(panels)], CROWD_SIZE, Context(seed=seed))
    out.write_bytes(FORMAT.write(networks.tensors))


if __name__ == "__main__":
    main()
