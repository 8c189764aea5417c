"""What the sink needs to know of a format."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from aggregation_hub_adapters.export.examples import Examples
from aggregation_hub_adapters.export.material import Material
from aggregation_hub_adapters.files.writing import to_json


class File(NamedTuple):
    name: str
    """Its path below the export's folder."""
    content: str | bytes
    split: str | None = None
    """For a table that Hugging Face can load: the split that it holds, or "" for all items."""

    def as_bytes(self) -> bytes:
        return self.content.encode() if isinstance(self.content, str) else self.content


class Format(NamedTuple):
    kinds: tuple[str, ...] | None
    """The kinds that it can hold, or None for all."""
    files: Callable[[Examples], Iterator[File]]
    verify: Callable[[Material], None] = lambda _: None
    """Raises if something that the format needs is missing from the items."""

    def holds(self, kind: str) -> bool:
        return self.kinds is None or kind in self.kinds


def json_lines(records: Iterable[Any]) -> str:
    return "".join(f"{to_json(record)}\n" for record in records)
