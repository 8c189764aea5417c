"""What a plugin offers if it can work on a cluster."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pandas as pd

from aggregation_hub.arrays import BoolArray
from aggregation_hub.execution import Rule
from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Filter, Question

Warn: TypeAlias = Callable[[str], None]
Reader: TypeAlias = Callable[[Mapping[str, Question], Warn], Dataset]


class BlockwiseFilter(Filter):
    """A filter that never needs all the answers in one place."""

    @abstractmethod
    def rule(self, annotations: Annotations[Any], context: Context) -> Rule:
        """A function that says of each answer in a block whether it stays.

        Of `annotations`, read only the ids and the counts, and the rest through `context.executor`.
        """

    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        return self.rule(annotations, context)(annotations)


class Itemwise:
    """Marks an aggregator whose result for an item depends on no other item's answers.

    A cluster calls its `aggregate` once for each partition.
    """


class Files(Protocol):
    """A source's answers in files, any of which may have answers on any item."""

    @property
    def description(self) -> str: ...

    @property
    def readers(self) -> Sequence[Reader]:
        """One for each file, in the order that decides which of two answers is the last."""

    @property
    def inspect(self) -> Callable[[Dataset, Warn], None]:
        """Warns of what is doubtful in the whole dataset, whose answers lie on the cluster."""

    @property
    def key_of(self) -> Callable[[str], str]:
        """Gives what all spellings of one question's name have in common."""

    def gold(self, questions: Sequence[Annotations[Any]], warn: Warn) -> Mapping[str, pd.DataFrame]:
        """A table of `item` and `label` for each question that has gold, by its name."""

    def with_items(self, dataset: Dataset, warn: Warn) -> Dataset:
        """The dataset with any data on its items that lies apart from the answers."""


@runtime_checkable
class PartitionedSource(Protocol):
    def partitions(self) -> Files: ...
