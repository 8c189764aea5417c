"""Three models of workers who try. Each gives a label for every answer of a job."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray
from aggregation_hub_plugins.choice.deepagg_plus.simulator.draws import (
    Job,
    beta_around,
    happens,
    log_normal,
    log_uniform,
    normal,
)

_SCHOOLS = 6
"""A school is a set of workers who share a part of their noise, as if taught together."""


def choose_model(random: Generator, classes: int) -> Callable[[Generator, Job, IntArray], IntArray]:
    """One of the models, which takes the class that each item looks like."""
    could_be_a_scale = 2 < classes <= 10
    shares = [0.55, 0.2, 0.25] if could_be_a_scale else [0.72, 0.0, 0.28]
    return (_perceive, _grade, _confuse)[random.choice(3, p=shares)]


def _perceive(random: Generator, job: Job, seen: IntArray) -> IntArray:
    """Each item gives off evidence for each class, which workers read with noise and bias."""
    classes, items, workers = job
    evidence = _draw_evidence(random, job, seen)

    skill = log_normal(random, job.worker_count, 0.1, 0.8) * log_uniform(random, 1, 4.5)
    skill *= 0.8 + 0.25 * np.log(classes)  # With more classes, the noise has more chances to win.

    # A worker's bias is their own, plus the crowd's, plus a leaning to the common classes.
    bias = random.normal(size=(job.worker_count, classes)) * log_uniform(random, 0.15, 1.6)
    bias += random.normal(size=classes) * log_uniform(random, 0.05, 0.8)
    frequency = (np.bincount(seen, minlength=classes) + 1) / job.item_count
    bias += np.log(frequency) * random.uniform(0, 0.5)

    schools, loyalty = _draw_schools(random, job)
    noise = random.normal(size=(job.answer_count, classes)) * np.sqrt(1 - loyalty)[workers, None]
    if loyalty.any():
        shared = random.normal(size=(job.item_count, _SCHOOLS, classes))
        shared += random.normal(size=(_SCHOOLS, classes)) * 0.4
        noise += shared[items, schools[workers]] * np.sqrt(loyalty)[workers, None]
    reading = evidence[items] * skill[workers, None] + bias[workers] + noise
    return np.asarray(reading.argmax(axis=1))


def _grade(random: Generator, job: Job, seen: IntArray) -> IntArray:
    """The classes are steps on a scale, and each worker has their own idea of where they lie."""
    classes, items, workers = job
    level = seen + normal(random, job.item_count, 0.05, 0.45)
    hardness = log_normal(random, job.item_count, 0, 0.5)
    spread = log_normal(random, job.worker_count, 0.1, 0.8) * log_uniform(random, 0.25, 1.2)

    schools, loyalty = _draw_schools(random, job)
    noise = random.normal(size=job.answer_count) * np.sqrt(1 - loyalty)[workers]
    shared = random.normal(size=(job.item_count, _SCHOOLS))
    noise += shared[items, schools[workers]] * np.sqrt(loyalty)[workers]

    # The cuts between steps: the crowd's, then each worker's, then shifted by their strictness.
    crowd_cuts = np.arange(classes - 1) + 0.5 + normal(random, classes - 1, 0, 0.25)
    cuts = crowd_cuts + normal(random, (job.worker_count, classes - 1), 0, 0.35)
    cuts += normal(random, (job.worker_count, 1), 0, 0.6) + random.normal() * 0.15
    reading = level[items] + noise * hardness[items] * spread[workers]
    return np.asarray((reading[:, None] > cuts[workers]).sum(axis=1))


def _confuse(random: Generator, job: Job, seen: IntArray) -> IntArray:
    """Independent workers, each with a confusion matrix, as Dawid and Skene assume."""
    by_worker_and_class = (job.worker_count, job.classes)
    cells = job.workers, seen[job.items]
    mean, concentration = random.uniform(0.2, 0.9), log_uniform(random, 1.5, 20)
    knowing = beta_around(random, mean, concentration, (job.worker_count, 1)).clip(0.01, 0.99)
    if happens(random, 0.65):  # A worker knows some classes better than others.
        knowing = beta_around(random, knowing, log_uniform(random, 2, 30), by_worker_and_class)
    knows = random.random(job.answer_count) < np.broadcast_to(knowing, by_worker_and_class)[cells]

    guesses = random.integers(job.classes, size=job.answer_count)
    if happens(random, 0.5):  # Each class has a usual mistake, for each worker or for all.
        rows = job.worker_count if happens(random, 0.6) else 1
        mistakes = random.integers(job.classes, size=(rows, job.classes))
        usual = random.random(job.answer_count) < random.uniform(0.1, 0.8)
        guesses = np.where(usual, np.broadcast_to(mistakes, by_worker_and_class)[cells], guesses)
    return np.where(knows, seen[job.items], guesses)


def _draw_evidence(random: Generator, job: Job, seen: IntArray) -> FloatArray:
    """Items by classes: how much the item looks like the class."""
    classes = job.classes
    resemblance = random.random((classes, classes)) ** random.uniform(1, 2 + classes)
    resemblance *= random.uniform(0, 0.8)
    if happens(random, 0.6):
        resemblance = (resemblance + resemblance.T) / 2
    np.fill_diagonal(resemblance, 1)
    clarity = log_normal(random, (job.item_count, 1), 0, 0.8)
    clarity *= log_normal(random, (classes, 1), 0, 0.3)[seen]
    return resemblance[seen] * clarity + normal(random, (job.item_count, classes), 0, 0.42)


def _draw_schools(random: Generator, job: Job) -> tuple[IntArray, FloatArray]:
    """Each worker's school, and the share of their noise that is the school's. Mostly it is 0."""
    schools = random.integers(random.integers(2, _SCHOOLS), size=job.worker_count)
    loyalty = random.uniform(0.2, 0.95, _SCHOOLS) * (random.random(_SCHOOLS) < 0.6)
    loyalty *= happens(random, 0.3)
    return schools, loyalty[schools]
