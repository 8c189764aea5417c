"""What goes wrong with honest answers. Each function returns the labels as changed."""

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.choice.deepagg_plus.simulator.draws import (
    Job,
    beta_around,
    happens,
    log_uniform,
)

_SPAMMER = 0.7
"""A worker who answers without looking at least this often."""


def dispute(random: Generator, job: Job, seen: IntArray, labels: IntArray) -> IntArray:
    """Some items are borderline, and a part of the crowd draws the line in the wrong place."""
    for _ in range(random.integers(1, min(job.classes, 4) + 1)):
        right = random.choice(seen)
        wrong = (right + random.integers(1, job.classes)) % job.classes
        borderline = (seen == right) & (random.random(len(seen)) < random.uniform(0.04, 0.35))
        mean, concentration = random.uniform(0.15, 0.55), log_uniform(random, 0.2, 4)
        lenience = beta_around(random, mean, concentration, job.worker_count)
        errs = random.random(job.answer_count) < lenience[job.workers]
        labels = np.where(borderline[job.items] & errs, wrong, labels)
    return labels


def corrupt(random: Generator, job: Job, labels: IntArray) -> IntArray:
    """Adds slips and spammers, and perhaps contrarians and workers who copy one another."""
    labels = _add_slips(random, job, labels)
    if job.worker_count > 4 and happens(random, 0.12):
        labels = _add_contrarians(random, job, labels)
    if job.worker_count > 3 and happens(random, 0.25):
        labels = _add_copiers(random, job, labels)
    return labels


def _add_slips(random: Generator, job: Job, labels: IntArray) -> IntArray:
    """Some answers are given without looking, by the worker's habits."""
    attention = random.random(job.answer_count)
    carelessness = _draw_carelessness(random, job)
    habits = _draw_habits(random, job, labels, carelessness)
    slips = np.flatnonzero(attention < carelessness[job.workers])
    cumulative = np.cumsum(habits, axis=1)[job.workers[slips], :-1]
    labels = labels.copy()
    labels[slips] = (random.random((len(slips), 1)) > cumulative).sum(axis=1)
    return labels


def _draw_carelessness(random: Generator, job: Job) -> FloatArray:
    """Each worker's chance of answering without looking. Above 1, they never look."""
    carelessness = random.beta(0.5, log_uniform(random, 2, 60), job.worker_count)
    if happens(random, 0.6 if job.worker_count > 8 else 0.2):
        # Spammers are quick, so they are often among the busiest.
        answers = np.bincount(job.workers)
        busy = (answers / answers.mean()) ** random.uniform(0, 0.7)
        spams = random.random(job.worker_count) < random.uniform(0, 0.4) * busy / busy.mean()
        carelessness[spams] = random.uniform(_SPAMMER, 1.4, spams.sum())
    return carelessness


def _draw_habits(
    random: Generator, job: Job, labels: IntArray, carelessness: FloatArray
) -> FloatArray:
    """Workers by classes: the chance of each label in an answer given without looking."""
    popularity = (np.bincount(labels, minlength=job.classes) + 1.0) ** random.uniform(0, 1)
    evenness = np.exp(random.uniform(-2.5, 3, (job.worker_count, 1)))
    habits = random.gamma(evenness, size=(job.worker_count, job.classes)) * popularity + 1e-12
    if happens(random, 0.4):
        # The laziest all press the same button, such as the first.
        lazy = (carelessness > _SPAMMER) & (random.random(len(habits)) < random.uniform(0.3, 1))
        button = random.integers(job.classes)
        habits[lazy, button] += habits[lazy].sum(axis=1) * log_uniform(random, 3, 100)
    return np.asarray(habits / habits.sum(axis=1, keepdims=True))


def _add_contrarians(random: Generator, job: Job, labels: IntArray) -> IntArray:
    """Some workers turn each label into one fixed other label."""
    contrary = random.random(job.worker_count) < random.uniform(0, 0.2)
    shifted = (labels + random.integers(1, job.classes)) % job.classes
    return np.where(contrary[job.workers], shifted, labels)


def _add_copiers(random: Generator, job: Job, labels: IntArray) -> IntArray:
    """A ring of mostly busy workers copies from one answer sheet, which is partly made up."""
    if happens(random, 0.6):
        members = int(random.integers(2, 4))
    else:
        members = max(int(random.uniform(0.1, 0.4) * job.worker_count), 2)
    busy = np.log(np.bincount(job.workers)) * random.uniform(0, 3)
    ring = np.argsort(-busy - random.gumbel(size=job.worker_count))[:members]
    by_ring = np.isin(job.workers, ring)

    sheet = np.zeros(job.item_count, dtype=np.int64)
    sheet[job.items[by_ring]] = labels[by_ring]
    made_up = random.random(job.item_count) < random.uniform(0, 1.3)
    sheet = np.where(made_up, random.choice(labels, job.item_count), sheet)
    copies = by_ring & (random.random(job.answer_count) < random.uniform(0.6, 1))
    if by_ring.mean() >= 0.5:  # No method could tell such a ring from the honest crowd.
        return labels
    return np.where(copies, sheet[job.items], labels)
