"""A project to write to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from aggregation_hub import Context, counted
from aggregation_hub_adapters.platforms.label_studio.client import Client
from aggregation_hub_adapters.platforms.label_studio.pull import Snapshot

T = TypeVar("T")

SCORE_TOLERANCE = 0.005
"""Each new answer moves every confidence a little, which is not worth a request per task."""


@dataclass(frozen=True)
class Target:
    """A project as it was last read, and the means to change it."""

    client: Client
    snapshot: Snapshot
    context: Context

    @property
    def id(self) -> int:
        return self.snapshot.id

    def describe(self, noun: str, **counts: int) -> str:
        """Such as "project 3: 2 predictions added, 1 removed"."""
        (verb, count), *others = [(verb, count) for verb, count in counts.items() if count]
        parts = [f"{counted(count, noun)} {verb}", *(f"{n:,} {verb}" for verb, n in others)]
        return f"project {self.id}: {', '.join(parts)}"

    def each(self, activity: str, things: Sequence[T]) -> Iterator[T]:
        """Goes through `things`, showing progress."""
        for done, thing in enumerate(things, 1):
            yield thing
            self.context.progress(f"{activity} in project {self.id}", done, len(things))


def is_close(score: object, confidence: float | None) -> bool:
    """Whether a stored score is near enough to the confidence to be left as it is."""
    if confidence is None:
        return score is None
    return isinstance(score, int | float) and abs(score - confidence) <= SCORE_TOLERANCE
