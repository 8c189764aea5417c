"""How a sink writes a consensus that lies on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol, runtime_checkable

import pandas as pd

from aggregation_hub.execution.cluster import ClusterBlocks
from aggregation_hub.quality import Decided
from aggregation_hub.result.question import consensus_table
from aggregation_hub.result.run import RunResult
from aggregation_hub.result.sink import Sink
from aggregation_hub.result.tables import stack


@runtime_checkable
class PartitionedSink(Protocol):
    def by_partition(self) -> Sink:
        """The sink to use on a cluster, which gets the consensus from `consensus_parts`."""


@dataclass(frozen=True)
class Parts:
    """The consensus table, with a part for each question and partition."""

    questions: Sequence[ClusterBlocks[Decided]]

    @property
    def rows(self) -> int:
        return sum(question.shape.item_count for question in self.questions)

    @property
    def count(self) -> int:
        return sum(len(question.partitions) for question in self.questions)

    def each(self, write: Callable[[pd.DataFrame, int], None]) -> None:
        """Calls `write` with each part and its number, where the part lies, and maybe twice."""
        first = 0
        for question in self.questions:
            question.each_partition(partial(_write_part, write=write, first=first), "Writing")
            first += len(question.partitions)


def consensus_parts(result: RunResult) -> Parts | None:
    """The consensus in parts if it lies on a cluster, where `result.consensus` is not there."""
    on_cluster = [each._partitions for each in result.questions.values() if each._partitions]
    return Parts(on_cluster) if on_cluster else None


def _write_part(
    blocks: Sequence[Decided], number: int, write: Callable[[pd.DataFrame, int], None], first: int
) -> None:
    table = pd.concat([consensus_table(*block) for block in blocks], ignore_index=True)
    write(stack({blocks[0][0].question: table}), first + number)
