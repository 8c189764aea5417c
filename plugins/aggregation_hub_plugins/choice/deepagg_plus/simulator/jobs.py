"""Draws a job: its classes, who answers which item, and what each item is and looks like."""

import numpy as np
from numpy.random import Generator

from aggregation_hub import IntArray
from aggregation_hub_plugins.choice.deepagg_plus.simulator.draws import (
    Job,
    happens,
    log_uniform,
    normal,
)


def draw_classes(random: Generator) -> int:
    """The number of classes: mostly a few, and now and then more than an item has slots for."""
    if happens(random, 0.07):
        return int(log_uniform(random, 13, 200))
    return int(random.choice([2, 3, 4, 5, 6, 8, 10], p=[0.4, 0.15, 0.15, 0.15, 0.06, 0.05, 0.04]))


def draw_staffing(random: Generator, classes: int) -> tuple[IntArray, IntArray]:
    """The item and the worker of each answer.

    A team is a few workers who share the items, a panel is many who all answer everything, and a
    market is very many who each answer a few.
    """
    style = random.choice(["team", "panel", "market"], p=[0.35, 0.1, 0.55])
    if style == "team":
        workers = int(random.integers(2, 9))
        overlap = workers if happens(random, 0.55) else int(random.integers(2, workers + 1))
    elif style == "panel":
        workers = overlap = int(random.integers(8, 45))
    else:
        overlap = int(log_uniform(random, 2.7, 13))
    size = _draw_item_count(random, classes, overlap)
    if style == "market":
        answers_per_worker = log_uniform(random, 4, 200)
        workers = int(np.clip(size * overlap / answers_per_worker, overlap + 3, 500))
    activity = normal(random, workers, 0, 1 if style == "team" else 2.4)
    answers_per_item = _draw_answers_per_item(random, size, overlap)

    # Each batch of items goes to the keenest workers: a draw in proportion to exp(activity).
    batch = int(log_uniform(random, 2, 25)) if happens(random, 0.35) and size > 100 else 1
    keenness = activity + random.gumbel(size=(size // batch + 1, workers))
    picks = np.argsort(-keenness, axis=1)[np.arange(size) // batch, :overlap]
    items, turns = np.nonzero(np.arange(overlap) < answers_per_item[:, None])
    return items, np.unique(picks[items, turns], return_inverse=True)[1]


def draw_truth(random: Generator, job: Job) -> IntArray:
    """Each item's class. The classes may be uneven, balanced, or have a rare one."""
    prior = random.dirichlet(np.full(job.classes, log_uniform(random, 1, 40))) + 0.02 / job.classes
    if happens(random, 0.25):
        prior[:] = 1
    elif happens(random, 0.09):
        prior[0] = log_uniform(random, 0.008, 0.1) * prior[1:].sum()
    return random.choice(job.classes, job.item_count, p=prior / prior.sum())


def mislead(random: Generator, truth: IntArray) -> IntArray:
    """The class that each item looks like: a few look like another one to everyone."""
    share = log_uniform(random, 0.003, 0.06) if happens(random, 0.6) else 0.0
    return np.where(random.random(len(truth)) < share, random.permutation(truth), truth)


def _draw_item_count(random: Generator, classes: int, overlap: int) -> int:
    if happens(random, 0.15):
        size = log_uniform(random, 15, 100)
    else:
        answers = log_uniform(random, 600, 7000)
        size = answers / overlap
    return int(np.clip(size, 15, 2000 if classes <= 12 else 700))


def _draw_answers_per_item(random: Generator, size: int, overlap: int) -> IntArray:
    """`overlap` for every item, or else fewer for some of them."""
    answers = np.full(size, overlap)
    if happens(random, 0.35):
        fewer = random.random(size) < random.uniform(0.05, 0.9)
        most = 1 if happens(random, 0.3) else overlap
        answers[fewer] = random.integers(1, most + 1, fewer.sum())
    return answers
