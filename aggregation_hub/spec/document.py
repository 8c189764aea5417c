"""A spec's YAML as plain text, lists and dictionaries, with the line that each came from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from aggregation_hub.errors import InputError

Location: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    """A spec before validation. One that was built in Python has no path and no lines."""

    content: Any
    path: Path | None = None
    lines: Mapping[Location, int] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    def error(self, location: Location, message: str) -> InputError:
        """An error that points at the nearest line to `location`."""
        if self.path is None:
            return InputError(message)
        while location and location not in self.lines:
            location = location[:-1]
        return InputError(f"{self.path}:{self.lines.get(location, 1)}: {message}")

    @contextmanager
    def pointing_at(self, location: Location) -> Iterator[None]:
        """Makes any `InputError` point at the nearest line to `location`."""
        try:
            yield
        except InputError as error:
            raise self.error(location, str(error)) from None
