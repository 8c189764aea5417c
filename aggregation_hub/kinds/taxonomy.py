"""The kind `taxonomy`: places in a tree of classes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.random import Generator

from aggregation_hub.errors import InputError
from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.kinds.simulation import pick, slip
from aggregation_hub.model.values import Values

Paths: TypeAlias = tuple[tuple[str, ...], ...]

_MOST_LEVELS = 100
"""Each node is held as its whole path, so memory grows with the square of a path's length."""
_MOST_NAMES = 100_000
"""In all the paths of one answer."""
_SIMULATED_BRANCHES = ("a", "b", "c")
_SIMULATED_DEPTH = 3


class Taxonomies(Values[Paths]):
    """Sorted paths from the root per answer. Similarity is the F1 of the nodes along them."""

    kind = "taxonomy"
    needs_all_labels = False
    expects = 'a JSON list of paths, such as [["Animal", "Dog"]], or a path such as Animal > Dog'
    is_list = True

    @classmethod
    def recognises(cls, plain: Any) -> bool:
        return isinstance(plain, list) and bool(plain) and isinstance(plain[0], list)

    @classmethod
    def parse(cls, text: str) -> Paths:
        paths = parse_list(text) if text.lstrip().startswith("[") else text.split(">")
        if not all(isinstance(path, list) for path in paths):
            paths = [paths]
        if (depth := max(map(len, paths), default=0)) > _MOST_LEVELS:
            raise InputError(f"a path has {depth:,} levels, and the limit is {_MOST_LEVELS}")
        if (count := sum(map(len, paths))) > _MOST_NAMES:
            raise InputError(f"its paths have {count:,} names, and the limit is {_MOST_NAMES:,}")
        return tuple(sorted({tuple(map(parse_name, path)) for path in paths if path}))

    @classmethod
    def to_json(cls, label: Paths) -> list[list[str]]:
        return [list(path) for path in label]

    @classmethod
    def classes(cls, label: Paths) -> list[str]:
        return [" > ".join(node) for node in cls.nodes(label)]

    @classmethod
    def describe(cls, label: Paths, text: str | None = None) -> str:
        return ", ".join(" > ".join(path) for path in label)

    @staticmethod
    def nodes(label: Paths) -> set[tuple[str, ...]]:
        """Every node that the paths pass through, each as its own path from the root."""
        return {path[: depth + 1] for path in label for depth in range(len(path))}

    def compare(self, one: Paths, other: Paths) -> float:
        nodes, other_nodes = self.nodes(one), self.nodes(other)
        return dice(len(nodes & other_nodes), len(nodes), len(other_nodes))

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[Paths]:
        return [
            (tuple(pick(_SIMULATED_BRANCHES, random) for _ in range(_SIMULATED_DEPTH)),)
            for _ in items
        ]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[Paths], accuracies: Sequence[float], random: Generator
    ) -> list[Paths]:
        return [
            (_simulate_path(path, accuracy, random),)
            for (path,), accuracy in zip(truths, accuracies, strict=True)
        ]


def _simulate_path(truth: tuple[str, ...], accuracy: float, random: Generator) -> tuple[str, ...]:
    """A walk down the tree, in which a worker who has taken a wrong turn can only guess."""
    path: list[str] = []
    for name in truth:
        on_course = tuple(path) == truth[: len(path)]
        chance = accuracy**0.5 if on_course else 1 / len(_SIMULATED_BRANCHES)
        path.append(slip(name, _SIMULATED_BRANCHES, chance, random))
    return tuple(path)
