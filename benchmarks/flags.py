"""How many planted guessers and copiers are flagged, and how many honest workers.

python -m benchmarks.flags
"""

from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from aggregation_hub.testing.crowds import assign_workers

ANSWERS_PER_WORKER = 100
HONEST, GUESSERS, COPIERS = 36, 4, 4


def planted_crowd(classes, answers_per_item, seed, *, accuracy=(0.7, 0.95), copied=0.95):
    """Workers named for their role. A copier follows one honest worker through all their items.

    Items differ in difficulty, so honest workers tend to err on the same ones.
    """
    random = np.random.default_rng(seed)
    workers = HONEST + GUESSERS
    items = workers * ANSWERS_PER_WORKER // answers_per_item
    item, worker = assign_workers(items, workers, answers_per_item, random)
    truth, difficulty = random.integers(classes, size=items), random.uniform(0.3, 1.7, items)
    errs = (
        random.random(len(item))
        < (1 - random.uniform(*accuracy, workers))[worker] * difficulty[item]
    )
    label = (truth[item] + errs * random.integers(1, classes, len(item))) % classes
    label = np.where(worker < HONEST, label, random.integers(classes, size=len(item)))
    names = [f"{'honest' if code < HONEST else 'guesser'} {code}" for code in worker]
    answers = pd.DataFrame({"item": item, "worker": names, "label": label})
    answers["timestamp"] = pd.to_datetime(random.integers(10**6, size=len(item)), unit="s")

    copies = answers[worker < COPIERS].copy()
    copies["worker"] = copies["worker"].str.replace("honest", "copier")
    copies["timestamp"] += pd.Timedelta(hours=1)
    own = random.random(len(copies)) > copied
    copies.loc[own, "label"] = random.integers(classes, size=own.sum())
    return pd.concat([answers, copies], ignore_index=True)


def flagged_shares(classes, answers_per_item, seeds, **crowd):
    """The share of each role that is flagged: a cheat for the right reason, the rest for any."""
    caught, planted = Counter(), Counter()
    for seed in seeds:
        answers = planted_crowd(classes, answers_per_item, seed, **crowd)
        workers = aggregate(answers, method="majority").workers
        for name, flags in zip(workers["worker"], workers["flags"], strict=True):
            role = name.split()[0]
            planted[role] += 1
            wanted = {"guesser": "guessing", "copier": "copying"}.get(role)
            caught[role] += wanted in flags if wanted else flags != ""
    return {role: caught[role] / planted[role] for role in ("guesser", "copier", "honest")}


def main():
    rows = {
        (classes, answers): flagged_shares(classes, answers, range(25))
        for classes, answers in product((2, 3, 5), (3, 5))
    }
    table = pd.DataFrame(rows).T.rename_axis(["classes", "answers an item"])
    print((100 * table).round(1).to_string())


if __name__ == "__main__":
    main()
