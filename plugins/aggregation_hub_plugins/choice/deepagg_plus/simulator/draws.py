"""The job that is being simulated, and the random draws that all parts of the simulator use."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from aggregation_hub import FloatArray, IntArray


class Job(NamedTuple):
    classes: int
    items: IntArray
    """For each answer, its item, in rising order."""
    workers: IntArray
    """For each answer, its worker."""

    @property
    def item_count(self) -> int:
        return int(self.items[-1]) + 1

    @property
    def worker_count(self) -> int:
        return int(self.workers.max()) + 1

    @property
    def answer_count(self) -> int:
        return len(self.items)


def happens(random: Generator, chance: float) -> bool:
    """True with this chance."""
    return random.random() < chance


def log_uniform(random: Generator, low: float, high: float) -> float:
    """A number that is uniform on a logarithmic scale."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def log_normal(
    random: Generator, size: int | tuple[int, ...], low: float, high: float
) -> FloatArray:
    """Factors around 1, whose logarithms share one standard deviation from `low` to `high`."""
    return np.exp(normal(random, size, low, high))


def normal(random: Generator, size: int | tuple[int, ...], low: float, high: float) -> FloatArray:
    """Numbers around 0, which share one standard deviation from `low` to `high`."""
    return random.normal(size=size) * random.uniform(low, high)


def beta_around(
    random: Generator, mean: float | FloatArray, concentration: float, size: int | tuple[int, ...]
) -> FloatArray:
    """Chances with this mean, which lie closer to it the higher the concentration."""
    return random.beta(mean * concentration, (1 - mean) * concentration, size)
