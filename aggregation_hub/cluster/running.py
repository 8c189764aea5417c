"""Aggregates each question on a cluster. The consensus stays there, for the sinks to write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aggregation_hub.cluster.blocks import ClusterBlocks
from aggregation_hub.cluster.census import QuestionCensus
from aggregation_hub.cluster.connection import Cluster, Remote
from aggregation_hub.cluster.plan import Files
from aggregation_hub.cluster.reading import Answers, read
from aggregation_hub.cluster.result import ClusterResult
from aggregation_hub.engine.chain import warn_unless_converged
from aggregation_hub.execution import Blocks
from aggregation_hub.kinds import Choices
from aggregation_hub.model import Consensus, Dataset
from aggregation_hub.plugins.blame import blaming, require, verify_consensus
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import BlockwiseAggregator
from aggregation_hub.quality.reliability import Decided, reliability_of
from aggregation_hub.result import QuestionResult, RunResult
from aggregation_hub.result.record import Counts, question_record, run_record, united
from aggregation_hub.result.tables import extended, stack_each
from aggregation_hub.spec import Spec


@dataclass(frozen=True)
class Parts:
    """A table that lies on the cluster."""

    cluster: Cluster
    tables: Sequence[Remote]
    rows: int

    @property
    def count(self) -> int:
        return len(self.tables)

    def each(self, write: Callable[[pd.DataFrame, int], None]) -> None:
        """Calls `write` with each part and its number, where the part lies."""
        self.cluster.wait(self.cluster.map(write, self.tables, range(self.count)), "Writing")


class _Outcome(NamedTuple):
    """Of one question."""

    consensus: Sequence[Remote]
    tables: dict[str, pd.DataFrame]
    record: dict[str, Any]


def run_on(
    cluster: Cluster, files: Files, spec: Spec, context: Context, warnings: list[str]
) -> tuple[RunResult, Parts]:
    """The result, and the consensus, which lasts for as long as the connection."""
    plan = spec.cluster
    assert plan is not None
    with blaming(spec.source):
        answers = read(spec, files, cluster, context.warn)
    questions = answers.questions
    outcomes = {
        each.name: _aggregate(plan.methods.get(each.name, plan.method), answers, each, context)
        for each in questions
    }
    record = run_record(
        name=spec.name,
        source=files.description,
        counts=Counts(
            items=answers.item_count,
            workers=len(united(each.worker_ids for each in questions)),
            answers=sum(each.answers for each in questions),
        ),
        dropped=answers.dropped,
        questions={name: outcome.record for name, outcome in outcomes.items()},
        warnings=warnings,
    )
    result = ClusterResult(
        spec.name,
        Dataset(files.description, ()),
        {},
        warnings,
        dry_run=context.dry_run,
        _record=record | {"executor": "dask"},
        _tables=stack_each({name: outcome.tables for name, outcome in outcomes.items()}),
    )
    parts = [part for outcome in outcomes.values() for part in outcome.consensus]
    return result, Parts(cluster, parts, sum(each.items for each in questions))


def _aggregate(
    method: BlockwiseAggregator[Choices],
    answers: Answers,
    question: QuestionCensus,
    context: Context,
) -> _Outcome:
    cluster, steps = answers.cluster, count(1)
    blocks = answers.blocks(question, lambda: context.progress("Aggregating", next(steps), None))
    with blaming(method):
        consensus = method.aggregate_blocks(blocks, context)
        require(method, isinstance(consensus, ClusterBlocks), "blocks made from those it is given")
        decided = blocks.zip(consensus).map(_verified, method)
        tied, per_worker = decided.sum(_count)
    [shared] = cluster.gather(cluster.map(_without_items, decided.partitions[:1]))
    warn_unless_converged(shared, question.name, context)
    reliability = reliability_of(decided)
    workers = {
        "worker": question.worker_ids,
        "reliability": reliability.value,
        "weight": shared.weights,
        "answers": per_worker,
        "reliability_low": reliability.low,
        "reliability_high": reliability.high,
    }
    tables = {
        "workers": pd.DataFrame(extended(workers, shared.worker_columns)),
        **shared.tables,
    }
    counts = Counts(question.items, len(question.worker_ids), question.answers)
    record = question_record(
        shared, [method], counts=counts, tied=int(tied), dropped=question.dropped
    )
    return _Outcome(cluster.map(_consensus_table, decided.partitions), tables, record)


def _verified(decided: Decided, method: BlockwiseAggregator[Choices]) -> Decided:
    verify_consensus(method, decided[1], decided[0])
    return decided


def _count(decided: Decided) -> tuple[Any, Any]:
    block, consensus = decided
    return np.count_nonzero(consensus.tied), block.answers_per_worker


def _without_items(decided: Blocks[Decided]) -> Consensus[Any]:
    """What the consensus of every block has in common."""
    return decided.collect()[0][1].take(slice(0))


def _consensus_table(decided: Blocks[Decided]) -> pd.DataFrame:
    tables = []
    for block, consensus in decided.collect():
        questions = {block.question: QuestionResult(block, consensus, (), Context())}
        tables.append(RunResult("", Dataset("", ()), questions).consensus)
    return pd.concat(tables, ignore_index=True)
