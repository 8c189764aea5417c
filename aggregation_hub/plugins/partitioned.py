"""What a source offers if it can be read on a cluster, one file at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

from aggregation_hub.model import Dataset
from aggregation_hub.plugins.roles import Question

Warn: TypeAlias = Callable[[str], None]
Reader: TypeAlias = Callable[[Mapping[str, Question], Warn], Dataset]


class Files(Protocol):
    """A source's answers in files, any of which may have answers on any item."""

    @property
    def description(self) -> str: ...

    @property
    def readers(self) -> Sequence[Reader]:
        """One for each file, in the order that decides which of two answers is the last."""

    @property
    def inspect(self) -> Callable[[Dataset, Warn], None]:
        """Warns of what is doubtful in all the answers on some of the items."""

    @property
    def key_of(self) -> Callable[[str], str]:
        """Gives what all spellings of one question's name have in common."""


@runtime_checkable
class PartitionedSource(Protocol):
    def partitions(self) -> Files: ...
