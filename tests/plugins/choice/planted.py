"""Crowds like those of real teams, written apart from the simulator that trained the network."""

import numpy as np
import pandas as pd

from aggregation_hub.testing import Crowd, simulate_choices


def _answer(random, truth, accuracy, classes):
    wrong = (truth + random.integers(1, classes, len(truth))) % classes
    return np.where(random.random(len(truth)) < accuracy, truth, wrong)


def _crowd(truth, columns, answered=None):
    answers = pd.DataFrame(np.column_stack(columns)).stack().rename_axis(["item", "worker"])
    answers = answers.reset_index(name="label")
    return Crowd(answers if answered is None else answers[answered.ravel()], pd.Series(truth))


def _team(seed, accuracies, items=600, prior=(1 / 3,) * 3):
    random = np.random.default_rng(seed)
    truth = random.choice(len(prior), items, p=prior)
    return random, truth, [_answer(random, truth, each, len(prior)) for each in accuracies]


def two_workers(seed):
    return _crowd(*_team(seed, [0.9, 0.75])[1:])


def three_equal_workers(seed):
    return _crowd(*_team(seed, [0.8] * 3)[1:])


def an_expert_and_two_novices(seed):
    return _crowd(*_team(seed, [0.97, 0.65, 0.6])[1:])


def five_workers_with_two_guessers(seed):
    return _crowd(*_team(seed, [0.9, 0.85, 0.8, 0.34, 0.34])[1:])


def most_items_have_one_answer(seed):
    random, truth, columns = _team(seed, [0.95, 0.9, 0.8, 0.7, 0.6], items=1000)
    wanted = np.where(random.random((1000, 1)) < 0.8, 1, 3)
    return _crowd(truth, columns, random.random((1000, 5)).argsort(axis=1) < wanted)


def a_class_of_one_percent(seed):
    return _crowd(*_team(seed, [0.97, 0.95, 0.9, 0.9, 0.85], items=3000, prior=(0.99, 0.01))[1:])


def two_hundred_classes(seed):
    return simulate_choices(
        items=1000, workers=20, classes=200, answers_per_item=3, accuracy=(0.3, 0.9), seed=seed
    )


def twenty_items(seed):
    return _crowd(*_team(seed, [0.9, 0.8, 0.75, 0.7, 0.6], items=20)[1:])


def a_school_that_errs_together(seed):
    random, truth, columns = _team(seed, [0.82] * 5, prior=(0.5, 0.5))
    reading = _answer(random, truth, 0.65, 2)
    return _crowd(truth, columns + [_answer(random, reading, 0.96, 2) for _ in range(3)])


def options_that_differ_by_item(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(5, size=100)
    lure = (truth + random.integers(1, 5, 100)) % 5
    difficulty = random.normal(size=100)
    columns = []
    for ability in np.linspace(-1.5, 2, 10):
        guess = np.where(random.random(100) < 0.3, lure, random.integers(5, size=100))
        columns.append(np.where(random.logistic(size=100) < ability - difficulty, truth, guess))
    return _crowd(truth, columns)


def ten_copies_of_a_weak_worker(seed):
    random, truth, columns = _team(seed, [0.85] * 7 + [0.5])
    return _crowd(truth, columns + [_answer(random, columns[-1], 0.93, 3) for _ in range(10)])


def judges_in_two_families(seed, size=4):
    """Every judge misreads some items alike, and each family has a reading of its own."""
    random = np.random.default_rng(seed)
    truth = random.choice(4, 800, p=[0.4, 0.3, 0.2, 0.1])
    impression = truth + random.normal(0, 0.5, 800)
    columns = []
    for leniency in (-0.2, 0.3):
        reading = impression + leniency + random.normal(0, 0.5, 800)
        columns += [(reading + random.normal(0, 0.3, 800)).round().clip(0, 3) for _ in range(size)]
    return _crowd(truth, [column.astype(int) for column in columns])
