"""The kind `taxonomy`: places in a tree of classes."""

from typing import Any, TypeAlias

from aggregation_hub.kinds.dice import dice
from aggregation_hub.kinds.parsing import parse_list, parse_name
from aggregation_hub.model.values import Values

Paths: TypeAlias = tuple[tuple[str, ...], ...]


class Taxonomies(Values[Paths]):
    """Sorted paths from the root per answer. Similarity is the F1 of the nodes along them."""

    kind = "taxonomy"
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
