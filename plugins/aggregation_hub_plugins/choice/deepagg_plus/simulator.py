"""The simulated crowds that the shipped network learns from. No real answers are used.

Each crowd draws its own size, staffing and ways of going wrong, so that the network has to tell
from the answers alone what kind of crowd it faces.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from aggregation_hub import Annotations, Choices, FloatArray, Gold, IntArray


def simulate(random: Generator) -> tuple[Annotations[Choices], IntArray]:
    """A crowd that is better than chance, perhaps with some gold, and the truth of every item."""
    while True:
        classes = _classes(random)
        items, workers = _staff(random, classes)
        truth = _truth(random, classes, items[-1] + 1)
        model = random.choice(3, p=[0.55, 0.2, 0.25] if 2 < classes <= 10 else [0.72, 0.0, 0.28])
        seen = _mislead(random, truth, classes)
        labels = (_perceive, _grade, _confuse)[model](random, seen, classes, items, workers)
        if random.random() < 0.3:
            labels = _dispute(random, labels, seen, classes, items, workers)
        labels = _corrupt(random, labels, classes, items, workers)
        if _is_usable(labels, truth[items], classes):
            break
    if 2 < classes <= 8 and random.random() < 0.12:
        options = random.permuted(np.tile(np.arange(classes), (len(truth), 1)), axis=1)
        labels, truth = options[items, labels], options[np.arange(len(truth)), truth]
    values = Choices(labels, tuple(map(str, range(classes))))
    share = random.uniform(0.02, 0.4) if random.random() < 0.15 else 0.0
    known = np.flatnonzero(random.random(len(truth) - 1) < share)
    item_ids, worker_ids = pd.RangeIndex(len(truth)), pd.RangeIndex(workers.max() + 1)
    gold = Gold(known, values.with_codes(truth[known]))
    return Annotations("label", item_ids, worker_ids, items, workers, values, gold), truth  # type: ignore[arg-type]


def _between(random: Generator, low: float, high: float) -> float:
    """A number that is uniform on a logarithmic scale."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _classes(random: Generator) -> int:
    if random.random() < 0.07:
        return int(_between(random, 13, 200))
    return int(random.choice([2, 3, 4, 5, 6, 8, 10], p=[0.4, 0.15, 0.15, 0.15, 0.06, 0.05, 0.04]))


def _staff(random: Generator, classes: int) -> tuple[IntArray, IntArray]:
    """The item and the worker of each answer."""
    style = random.choice(["team", "panel", "market"], p=[0.35, 0.1, 0.55])
    if style == "team":
        count = int(random.integers(2, 9))
        overlap = count if random.random() < 0.55 else int(random.integers(2, count + 1))
    elif style == "panel":
        count = overlap = int(random.integers(8, 45))
    else:
        overlap = int(_between(random, 2.7, 13))
    small = random.random() < 0.15
    size = _between(random, 15, 100) if small else _between(random, 600, 7000) / overlap
    size = int(np.clip(size, 15, 2000 if classes <= 12 else 700))
    if style == "market":
        count = int(np.clip(size * overlap / _between(random, 4, 200), overlap + 3, 500))
    activity = random.normal(size=count) * random.uniform(0, 1 if style == "team" else 2.4)
    wanted = np.full(size, overlap)
    if random.random() < 0.35:
        fewer = random.random(size) < random.uniform(0.05, 0.9)
        wanted[fewer] = random.integers(1, 2 if random.random() < 0.3 else overlap + 1, fewer.sum())
    batch = int(_between(random, 2, 25)) if random.random() < 0.35 and size > 100 else 1
    keenness = activity + random.gumbel(size=(size // batch + 1, count))
    picks = np.argsort(-keenness, axis=1)[np.arange(size) // batch, :overlap]
    items, turns = np.nonzero(np.arange(overlap) < wanted[:, None])
    return items, np.unique(picks[items, turns], return_inverse=True)[1]


def _truth(random: Generator, classes: int, size: int) -> IntArray:
    prior = random.dirichlet(np.full(classes, _between(random, 1, 40))) + 0.02 / classes
    if random.random() < 0.25:
        prior[:] = 1  # The items were sampled to be balanced.
    elif random.random() < 0.09:
        prior[0] = _between(random, 0.008, 0.1) * prior[1:].sum()
    return random.choice(classes, size, p=prior / prior.sum())


def _mislead(random: Generator, truth: IntArray, classes: int) -> IntArray:
    """What each item looks like: a few look like another class to everyone."""
    share = _between(random, 0.003, 0.06) if random.random() < 0.6 else 0.0
    return np.where(random.random(len(truth)) < share, random.permutation(truth), truth)


def _schools(random: Generator, workers: IntArray) -> tuple[IntArray, FloatArray]:
    """Each worker's school, and how much of their error they share with it."""
    count = workers.max() + 1
    schools = random.integers(random.integers(2, 6), size=count)
    loyalty = random.uniform(0.2, 0.95, 6) * (random.random(6) < 0.6) * (random.random() < 0.3)
    return schools, loyalty[schools]


def _perceive(
    random: Generator, seen: IntArray, classes: int, items: IntArray, workers: IntArray
) -> IntArray:
    """Each item gives off evidence for each class, which workers read with noise and bias."""
    size, count = len(seen), workers.max() + 1
    alike = random.random((classes, classes)) ** random.uniform(1, 2 + classes) * random.uniform(
        0, 0.8
    )
    alike = (alike + alike.T) / 2 if random.random() < 0.6 else alike
    np.fill_diagonal(alike, 1)
    clarity = np.exp(random.normal(size=(size, 1)) * random.uniform(0, 0.8))
    clarity *= np.exp(random.normal(size=(classes, 1)) * random.uniform(0, 0.3))[seen]
    evidence = alike[seen] * clarity + random.normal(size=(size, classes)) * random.uniform(0, 0.42)
    skill = np.exp(random.normal(size=count) * random.uniform(0.1, 0.8)) * _between(random, 1, 4.5)
    skill *= 0.8 + 0.25 * np.log(classes)
    bias = random.normal(size=(count, classes)) * _between(random, 0.15, 1.6)
    bias += random.normal(size=classes) * _between(random, 0.05, 0.8)
    bias += np.log((np.bincount(seen, minlength=classes) + 1) / size) * random.uniform(0, 0.5)
    schools, loyalty = _schools(random, workers)
    noise = random.normal(size=(len(items), classes)) * np.sqrt(1 - loyalty)[workers, None]
    if loyalty.any():
        shared = random.normal(size=(size, 6, classes)) + random.normal(size=(6, classes)) * 0.4
        noise += shared[items, schools[workers]] * np.sqrt(loyalty)[workers, None]
    return np.asarray(
        (evidence[items] * skill[workers, None] + bias[workers] + noise).argmax(axis=1)
    )


def _grade(
    random: Generator, seen: IntArray, classes: int, items: IntArray, workers: IntArray
) -> IntArray:
    """The classes are steps on a scale, and each worker has their own idea of where they lie."""
    size, count = len(seen), workers.max() + 1
    level = seen + random.normal(size=size) * random.uniform(0.05, 0.45)
    hardness = np.exp(random.normal(size=size) * random.uniform(0, 0.5))
    spread = np.exp(random.normal(size=count) * random.uniform(0.1, 0.8)) * _between(
        random, 0.25, 1.2
    )
    schools, loyalty = _schools(random, workers)
    noise = random.normal(size=len(items)) * np.sqrt(1 - loyalty)[workers]
    noise += random.normal(size=(size, 6))[items, schools[workers]] * np.sqrt(loyalty)[workers]
    cuts = np.arange(classes - 1) + 0.5 + random.normal(size=classes - 1) * random.uniform(0, 0.25)
    cuts = cuts + random.normal(size=(count, classes - 1)) * random.uniform(0, 0.35)
    cuts += random.normal(size=(count, 1)) * random.uniform(0, 0.6) + random.normal() * 0.15
    reading = level[items] + noise * hardness[items] * spread[workers]
    return np.asarray((reading[:, None] > cuts[workers]).sum(axis=1))


def _confuse(
    random: Generator, seen: IntArray, classes: int, items: IntArray, workers: IntArray
) -> IntArray:
    """Independent workers, each with a confusion matrix, as Dawid and Skene assume."""
    count = workers.max() + 1
    mean, firmness = random.uniform(0.2, 0.9), _between(random, 1.5, 20)
    knowing = random.beta(mean * firmness, (1 - mean) * firmness, (count, 1)).clip(0.01, 0.99)
    if random.random() < 0.65:
        firmness = _between(random, 2, 30)
        knowing = random.beta(knowing * firmness, (1 - knowing) * firmness, (count, classes))
    knows = (
        random.random(len(items)) < np.broadcast_to(knowing, (count, classes))[workers, seen[items]]
    )
    guesses = random.integers(classes, size=len(items))
    if random.random() < 0.5:
        habits = random.integers(classes, size=(count if random.random() < 0.6 else 1, classes))
        habitual = np.broadcast_to(habits, (count, classes))[workers, seen[items]]
        guesses = np.where(random.random(len(items)) < random.uniform(0.1, 0.8), habitual, guesses)
    return np.where(knows, seen[items], guesses)


def _dispute(
    random: Generator,
    labels: IntArray,
    seen: IntArray,
    classes: int,
    items: IntArray,
    workers: IntArray,
) -> IntArray:
    """Some items are borderline, and a part of the crowd draws the line in the wrong place."""
    for _ in range(random.integers(1, min(classes, 4) + 1)):
        right = random.choice(seen)
        wrong = (right + random.integers(1, classes)) % classes
        borderline = (seen == right) & (random.random(len(seen)) < random.uniform(0.04, 0.35))
        mean, firmness = random.uniform(0.15, 0.55), _between(random, 0.2, 4)
        lenience = random.beta(mean * firmness, (1 - mean) * firmness, workers.max() + 1)
        labels = np.where(
            borderline[items] & (random.random(len(items)) < lenience[workers]), wrong, labels
        )
    return labels


def _corrupt(
    random: Generator, labels: IntArray, classes: int, items: IntArray, workers: IntArray
) -> IntArray:
    """Adds slips, spammers, contrarians, and workers who copy one another."""
    count, size, answers = workers.max() + 1, items[-1] + 1, np.bincount(workers)
    chance = random.random(len(items))
    careless = random.beta(0.5, _between(random, 2, 60), count)
    if random.random() < (0.6 if count > 8 else 0.2):
        # Spammers are quick, so they are often among the busiest.
        keen = (answers / answers.mean()) ** random.uniform(0, 0.7)
        spams = random.random(count) < random.uniform(0, 0.4) * keen / keen.mean()
        careless[spams] = random.uniform(0.7, 1.4, spams.sum())
    frequency = (np.bincount(labels, minlength=classes) + 1.0) ** random.uniform(0, 1)
    habits = (
        random.gamma(np.exp(random.uniform(-2.5, 3, (count, 1))), size=(count, classes)) * frequency
        + 1e-12
    )
    if random.random() < 0.4:
        # The laziest all press the same button, such as the first.
        lazy = (careless > 0.7) & (random.random(count) < random.uniform(0.3, 1))
        habits[lazy, random.integers(classes)] += habits[lazy].sum(axis=1) * _between(
            random, 3, 100
        )
    limits = np.cumsum(habits / habits.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    slips = np.flatnonzero(chance < careless[workers])
    labels = labels.copy()
    labels[slips] = (random.random((len(slips), 1)) > limits[workers[slips]]).sum(axis=1)
    if count > 4 and random.random() < 0.12:
        contrary = (random.random(count) < random.uniform(0, 0.2))[workers]
        labels[contrary] = (labels[contrary] + random.integers(1, classes)) % classes
    if count > 3 and random.random() < 0.25:
        members = (
            random.integers(2, 4) if random.random() < 0.6 else random.uniform(0.1, 0.4) * count
        )
        ring = np.argsort(-np.log(answers) * random.uniform(0, 3) - random.gumbel(size=count))[
            : max(int(members), 2)
        ]
        inside = np.isin(workers, ring)
        sheet = np.zeros(size, dtype=np.int64)
        sheet[items[inside]] = labels[inside]
        sheet = np.where(
            random.random(size) < random.uniform(0, 1.3), random.choice(labels, size), sheet
        )
        copies = inside & (random.random(len(items)) < random.uniform(0.6, 1))
        if inside.mean() < 0.5:
            labels[copies] = sheet[items[copies]]
    return labels


def _is_usable(labels: IntArray, truth: IntArray, classes: int) -> bool:
    """Whether the answers are, class by class, clearly better than guesses."""
    counts = np.bincount(truth, minlength=classes)
    recall = np.bincount(truth, labels == truth, classes)[counts > 0] / counts[counts > 0]
    return bool(min(recall.mean(), (labels == truth).mean()) > 0.07 + 0.95 / classes)
