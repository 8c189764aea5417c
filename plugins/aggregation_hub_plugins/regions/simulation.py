"""Simulated workers for the kinds of regions, who all make the same sorts of mistake."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

from numpy.random import Generator

from aggregation_hub import Regions
from aggregation_hub.provisional import Region

R = TypeVar("R", bound=Region)

_CLASSES = ("a", "b", "c")
_PLACES = 6
"""An item has this many places, well apart, that may each hold a thing."""
_OCCUPANCY = 0.4


class SimulatedRegions(Regions[R]):
    """A kind of regions that can be simulated, given how to make up one region and misplace it."""

    @classmethod
    @abstractmethod
    def simulate_region(cls, place: int, label: str, random: Generator) -> R:
        """A region that overlaps none in another place. Places are counted from 0."""

    @classmethod
    @abstractmethod
    def misplace(cls, region: R, error: float, random: Generator) -> R:
        """A worker's version of a region, off by about `error` times its size."""

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[tuple[R, ...]]:
        truths = []
        for _ in items:
            places = [place for place in range(_PLACES) if random.random() < _OCCUPANCY]
            regions = (cls.simulate_region(place, _any_class(random), random) for place in places)
            truths.append(tuple(sorted(regions)))
        return truths

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[tuple[R, ...]], accuracies: Sequence[float], random: Generator
    ) -> list[tuple[R, ...]]:
        return [
            cls._simulate_answer(truth, accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]

    @classmethod
    def _simulate_answer(
        cls, truth: tuple[R, ...], accuracy: float, random: Generator
    ) -> tuple[R, ...]:
        """A worker misses things and draws loosely. Half as often, they mislabel or invent one."""
        care = (1 + accuracy) / 2
        regions = []
        for region in truth:
            if random.random() < accuracy:
                label = region.label if random.random() < care else _any_class(random)
                drawn = cls.misplace(region, 0.3 * (1 - accuracy), random)
                regions.append(drawn._replace(label=label))
        if random.random() > care:
            empty_place = _PLACES + int(random.integers(3 * _PLACES))
            regions.append(cls.simulate_region(empty_place, _any_class(random), random))
        return tuple(sorted(regions))


def _any_class(random: Generator) -> str:
    return _CLASSES[random.integers(len(_CLASSES))]
