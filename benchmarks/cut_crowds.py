"""Harder crowds made from real ones. Each function yields tables of answers."""

import numpy as np
import pandas as pd

TEAM_SIZES = (2, 3, 5)
TEAMS_PER_SIZE = 8
MIN_SHARED_ITEMS = 60
ATTEMPTS = 100
COPIES = 10
COPYING_SLIPS = 0.1


def whole(answers, truth):
    yield answers


def models(answers, truth):
    """The answers of the language models alone, whose names start with "model:"."""
    yield answers[answers["worker"].str.startswith("model:")]


def thinned(answers, truth):
    """Three answers for each item, drawn at random."""
    yield answers.sample(frac=1, random_state=0).groupby("item").head(3)


def lone(answers, truth):
    """One answer for each item, drawn at random."""
    yield answers.sample(frac=1, random_state=0).drop_duplicates("item")


def copied(answers, truth):
    """The crowd, with ten near-copies of the least accurate of its ten busiest workers."""
    random = np.random.default_rng(0)
    judged = answers[answers["item"].isin(truth.index)]
    right = (judged["label"] == judged["item"].map(truth)).groupby(judged["worker"])
    weakest = right.mean()[right.size().nlargest(10).index].idxmin()
    sheet = answers[answers["worker"] == weakest]

    def copy(number):
        slips = random.random(len(sheet)) < COPYING_SLIPS
        guesses = random.choice(answers["label"].unique(), len(sheet))
        return sheet.assign(worker=f"copy {number}", label=sheet["label"].mask(slips, guesses))

    yield pd.concat([answers, *map(copy, range(COPIES))])


def teams(answers, truth):
    """Teams of two, three and five workers, each on the items that all its members answered."""
    random = np.random.default_rng(0)
    judged = answers[answers["item"].isin(truth.index)]
    answered = pd.crosstab(judged["item"], judged["worker"]) > 0
    answered = answered.loc[:, answered.sum() >= MIN_SHARED_ITEMS]
    for size in TEAM_SIZES:
        drawn = dict.fromkeys(_recruit(answered, size, random) for _ in range(ATTEMPTS))
        for team in [team for team in drawn if len(team) == size][:TEAMS_PER_SIZE]:
            theirs = answers[answers["worker"].isin(team)]
            yield theirs[theirs.groupby("item")["worker"].transform("size") == size]


def _recruit(answered, size, random):
    """Takes workers in a random order, passing over those who would leave too few shared items."""
    table = answered.to_numpy()
    team, shared = set(), np.ones(len(table), bool)
    for worker in random.permutation(table.shape[1]):
        if len(team) < size and (shared & table[:, worker]).sum() >= MIN_SHARED_ITEMS:
            team.add(answered.columns[worker])
            shared &= table[:, worker]
    return frozenset(team)


CUTS = {cut.__name__: cut for cut in (whole, models, thinned, lone, copied, teams)}
