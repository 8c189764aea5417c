"""The random choices that the kinds' simulated workers share."""

from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")


def pick(options: Sequence[T], random: Generator) -> T:
    """One of the options, each as likely as any other."""
    return options[int(random.integers(len(options)))]


def slip(right: T, options: Sequence[T], accuracy: float, random: Generator) -> T:
    """`right` with the probability `accuracy`, and otherwise one of the other options."""
    if random.random() < accuracy:
        return right
    return pick([option for option in options if option != right], random)
